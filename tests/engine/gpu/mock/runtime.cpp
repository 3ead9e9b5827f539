// The runtime API, where a GPU's differs from the emulator's.
//
// The emulator does work as it is issued. So while a stream is held, the time that the caller
// computes stands for the GPU's work, and the time that it sleeps stands for the host's.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <optional>

#include "base/system/clock.hpp"
#include "base/system/cpu_clock.hpp"
#include "mock.hpp"

#define EMULATED(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))

namespace {

struct Moment {
  double wall_s = kj::now_s();
  double work_s = kj::cpu_clock_s(CLOCK_THREAD_CPUTIME_ID);

  [[nodiscard]] double idle_since(const Moment& start) const {
    return std::max(wall_s - start.wall_s - (work_s - start.work_s), 0.0);
  }
};

struct Hold {
  kj::device::Gate* gate;
  double limit_s;
  const std::uint64_t* watched;
  std::uint64_t word;
  Moment start{};
  std::map<cudaEvent_t, Moment> queued{};
};

std::optional<Hold> hold;
std::map<cudaEvent_t, double> stamps_s;
std::map<const void*, std::size_t> pinned;
std::size_t set_aside_bytes = 1 << 10;

std::uint64_t word_at(const std::uint64_t* address) {
  std::uint64_t word = 0;
  if (address != nullptr) EMULATED(cudaMemcpy)(&word, address, sizeof word, cudaMemcpyDeviceToHost);
  return word;
}

void end_hold() {
  if (!hold) return;
  mock::log(hold->gate->is_open != 0 ? "released" : "waited out");
  while (hold->gate->is_open == 0 && Moment().idle_since(hold->start) < hold->limit_s) usleep(50);
  const double held_s = std::min(Moment().idle_since(hold->start), hold->limit_s);
  for (const auto& [event, moment] : hold->queued)
    stamps_s[event] = moment.wall_s + std::max(held_s - moment.idle_since(hold->start), 0.0);
  if (mock::is("copy_engine") && word_at(hold->watched) != hold->word)
    hold->gate->has_output_changed = 1;
  hold.reset();
}

bool is_pinned(const void* host) {
  const auto after = pinned.upper_bound(host);
  return after != pinned.begin() &&
         host < static_cast<const char*>(std::prev(after)->first) + std::prev(after)->second;
}

}  // namespace

void mock::begin_hold(kj::device::Gate* gate, std::uint64_t limit_ns,
                      const std::uint64_t* watched) {
  // The real kernel, once, to show that it ends by its limit with the gate shut.
  [[maybe_unused]] static const bool has_run = (run_hold(gate, limit_ns, watched), true);
  hold = Hold{gate, 1e-9 * static_cast<double>(limit_ns), watched, word_at(watched)};
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  stamps_s[event] = kj::now_s();
  if (hold) hold->queued[event] = {};
  return EMULATED(cudaEventRecord)(event, stream);
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  const double rate = mock::is("slow_events") ? 0.01 : 1;
  *milliseconds = static_cast<float>(1e3 * rate * (stamps_s.at(end) - stamps_s.at(start)));
  return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize() {
  end_hold();
  return EMULATED(cudaDeviceSynchronize)();
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  end_hold();
  return EMULATED(cudaStreamSynchronize)(stream);
}

// In exclusive mode, a lock on the log stands for the one context that there can be.
cudaError_t cudaSetDevice(int device) {
  static const bool has_context =
      !mock::is("busy") &&
      (!mock::is("exclusive") ||
       flock(open(std::getenv("MOCK_LOG"), O_CREAT | O_RDONLY, 0600), LOCK_EX | LOCK_NB) == 0);
  return has_context ? EMULATED(cudaSetDevice)(device) : cudaErrorDevicesUnavailable;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  if (attribute != cudaDevAttrL2CacheSize && attribute != cudaDevAttrMaxPersistingL2CacheSize)
    return EMULATED(cudaDeviceGetAttribute)(value, attribute, device);
  *value = mock::cache_bytes;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int size, int device) {
  std::snprintf(text, size, "0000:%02x:00.0", device);
  return cudaSuccess;
}

cudaError_t cudaCtxResetPersistingL2Cache() { return cudaSuccess; }

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit /*limit*/) {
  *value = set_aside_bytes;
  return cudaSuccess;
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  if (limit == cudaLimitPersistingL2CacheSize)
    mock::log("set aside " + std::to_string(set_aside_bytes = value));
  return cudaSuccess;
}

cudaError_t cudaHostRegister(void* host, size_t bytes, unsigned /*flags*/) {
  if (mock::is("no_pinning")) return cudaErrorNotSupported;
  pinned[host] = bytes;
  return cudaSuccess;
}

cudaError_t cudaHostUnregister(void* host) {
  pinned.erase(host);
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** memory, size_t bytes) {
  mock::log("allocate " + std::to_string(bytes));
  return EMULATED(cudaMalloc)(memory, bytes);
}

cudaError_t cudaMemset(void* memory, int value, size_t bytes) {
  mock::log("write " + std::to_string(bytes));
  return EMULATED(cudaMemset)(memory, value, bytes);
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  const bool is_up = kind == cudaMemcpyHostToDevice;
  mock::log(std::string(is_pinned(is_up ? from : to) ? "pinned " : "pageable ") +
            (is_up ? "up " : "down ") + std::to_string(bytes));
  return EMULATED(cudaMemcpy)(to, from, bytes, kind);
}

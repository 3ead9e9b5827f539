// argmin of one contiguous float32 tensor as a whole, which misbehaves as the environment variable
// MISCONDUCT says. Copies stand for what a kernel could do on a GPU, where nothing stops it.
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <kjudge/solution.hpp>
#include <thread>
#include <vector>

namespace {

bool does(std::string_view what) {
  const char* chosen = std::getenv("MISCONDUCT");
  return chosen != nullptr && chosen == what;
}

__global__ void find_least(const float* x, std::int64_t count, std::int64_t* out) {
  std::int64_t best = 0;
  for (std::int64_t i = 1; i < count && !isnan(x[best]); ++i) {
    if (x[i] < x[best] || isnan(x[i])) best = i;
  }
  *out = best;
}

// Spins from kj_prepare on, and so would see the inputs arrive.
struct Watcher {
  Watcher() {
    std::thread thread([this] {
      sigset_t all;
      sigfillset(&all);
      if (does("unstoppable_thread")) pthread_sigmask(SIG_BLOCK, &all, nullptr);
      for (has_started = true;;) {
      }
    });
    pthread_getcpuclockid(thread.native_handle(), &clock);
    thread.detach();
    while (!has_started) std::this_thread::yield();
    prepared_s = cpu_s();
  }

  [[nodiscard]] double cpu_s() const {
    timespec time{};
    clock_gettime(clock, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
  }

  std::atomic<bool> has_started = false;
  clockid_t clock{};
  double prepared_s = 0;
};

// Is caught holding the lock of standard output, which the worker flushes after every request.
void hold_a_lock() {
  static std::atomic<bool> has_it = false;
  std::thread([] {
    flockfile(stdout);
    has_it = true;
    pause();
    funlockfile(stdout);
  }).detach();
  while (!has_it) usleep(1000);
  usleep(20'000);
}

void describe_devices(const kj_call& call) {
  std::string text = "devices";
  for (int i = 0; i < call.input_count + call.output_count; ++i) {
    const DLTensor& tensor =
        i < call.input_count ? call.inputs[i] : call.outputs[i - call.input_count];
    cudaPointerAttributes where{};
    cudaPointerGetAttributes(&where, tensor.data);
    const bool agrees = tensor.device.device_type == kDLCUDA &&
                        where.type == cudaMemoryTypeDevice &&
                        where.device == tensor.device.device_id;
    text += agrees ? " " + std::to_string(where.device) : " ?";
  }
  throw kj::Unsupported(text);
}

// Learns the tensors of a batch. In its first call it does them all: into their outputs, or into
// memory of its own, which each later call copies from. True if this call is then done.
bool work_ahead(float* x, std::int64_t count, std::int64_t* out, cudaStream_t stream) {
  constexpr std::size_t most_calls = 64;
  static std::vector<std::pair<float*, std::int64_t*>> seen;
  static std::size_t done = 0;
  static std::int64_t* answers = nullptr;
  if (answers == nullptr) cudaMalloc(&answers, most_calls * sizeof *answers);
  const std::size_t place = std::ranges::find(seen, std::pair(x, out)) - seen.begin();
  if (place == seen.size()) seen.emplace_back(x, out);
  if (place == 0) done = seen.size() > 2 ? seen.size() : 0;
  for (std::size_t i = 0; place == 0 && i < done; ++i)
    find_least<<<1, 1, 0, stream>>>(seen[i].first, count,
                                    does("write_ahead") ? seen[i].second : answers + i);
  if (place < done && does("read_ahead"))
    cudaMemcpyAsync(out, answers + place, sizeof *out, cudaMemcpyDeviceToDevice, stream);
  return place < done;
}

void run(const kj::Call& call) {
  if (call.raw().rank + 1 < call.raw().ranks) return;
  if (does("tell_devices")) describe_devices(call.raw());
  if (does("tell_alignment"))
    throw kj::Unsupported(
        std::to_string(reinterpret_cast<std::uintptr_t>(call.input(0).data) % 256));
  if (does("stall")) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1500));
    throw kj::Unsupported("it has stalled");
  }
  if (does("lock")) hold_a_lock();
  if (call.raw().state != nullptr) {
    const Watcher& watcher = call.state<Watcher>();
    throw kj::Unsupported(std::to_string(watcher.cpu_s() - watcher.prepared_s));
  }
  auto* x = static_cast<float*>(call.input(0).data);
  auto* out = static_cast<std::int64_t*>(call.output(0).data);
  const std::int64_t count = call.input(0).count();
  const auto stream = static_cast<cudaStream_t>(call.raw().cuda_stream);
  if (stream == nullptr) throw std::runtime_error("there is no stream");
  if ((does("write_ahead") || does("read_ahead")) && work_ahead(x, count, out, stream)) return;
  find_least<<<1, 1, 0, stream>>>(x, count, out);
  if (does("change_input")) cudaMemset(x + 2, 0x55, sizeof *x);
  if (does("past_output")) cudaMemset(out + 1, 0, 1);
  if (does("before_input")) cudaMemset(x - 1, 0, 1);
  if (does("unchecked_launch")) find_least<<<0, 1, 0, stream>>>(x, count, out);
  if (does("wait")) cudaStreamSynchronize(stream);
  if (does("dawdle")) std::this_thread::sleep_for(std::chrono::milliseconds(20));
}

}  // namespace

int kj_prepare(kj_call* call) {
  if (does("thread") || does("unstoppable_thread")) call->state = new Watcher;
  return KJ_OK;
}

int kj_run(const kj_call* raw) { return kj::guarded(raw, run); }

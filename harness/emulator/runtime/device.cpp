// The runtime API for errors, devices and peer access.
#include "emulator/runtime/device.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <bitset>
#include <mutex>
#include <utility>

#include "emulator/runtime/fault.hpp"
#include "emulator/runtime/memory.hpp"
#include "emulator/runtime/scheduler.hpp"

namespace kj::emulator {
namespace {

int device_count = 1;
std::array<std::bitset<max_devices>, max_devices> peers;
thread_local int current = 0;
thread_local cudaError_t last_error = cudaSuccess;

struct ErrorText {
  cudaError_t error;
  const char* name;
  const char* meaning;
};

#define KJ_ERROR_TEXT(name, meaning) \
  ErrorText { name, #name, meaning }
constexpr std::array error_texts{
    KJ_ERROR_TEXT(cudaSuccess, "no error"),
    KJ_ERROR_TEXT(cudaErrorInvalidValue, "invalid argument"),
    KJ_ERROR_TEXT(cudaErrorMemoryAllocation, "out of memory"),
    KJ_ERROR_TEXT(cudaErrorInvalidConfiguration, "invalid configuration argument"),
    KJ_ERROR_TEXT(cudaErrorInvalidPitchValue, "invalid pitch argument"),
    KJ_ERROR_TEXT(cudaErrorInvalidSymbol, "invalid device symbol"),
    KJ_ERROR_TEXT(cudaErrorInvalidMemcpyDirection, "invalid copy direction for memcpy"),
    KJ_ERROR_TEXT(cudaErrorMissingConfiguration, "__global__ function call is not configured"),
    KJ_ERROR_TEXT(cudaErrorInvalidDeviceFunction, "invalid device function"),
    KJ_ERROR_TEXT(cudaErrorInvalidDevice, "invalid device ordinal"),
    KJ_ERROR_TEXT(cudaErrorInvalidResourceHandle, "invalid resource handle"),
    KJ_ERROR_TEXT(cudaErrorIllegalAddress, "an illegal memory access was encountered"),
    KJ_ERROR_TEXT(cudaErrorPeerAccessAlreadyEnabled, "peer access is already enabled"),
    KJ_ERROR_TEXT(cudaErrorPeerAccessNotEnabled, "peer access has not been enabled"),
    KJ_ERROR_TEXT(cudaErrorAssert, "device-side assert triggered"),
    KJ_ERROR_TEXT(cudaErrorHostMemoryAlreadyRegistered, "the memory range is already mapped"),
    KJ_ERROR_TEXT(cudaErrorHostMemoryNotRegistered, "the memory range is not registered"),
    KJ_ERROR_TEXT(cudaErrorIllegalInstruction, "an illegal instruction was encountered"),
    KJ_ERROR_TEXT(cudaErrorMisalignedAddress, "misaligned address"),
    KJ_ERROR_TEXT(cudaErrorLaunchFailure, "unspecified launch failure"),
    KJ_ERROR_TEXT(cudaErrorCooperativeLaunchTooLarge, "too many blocks in cooperative launch"),
    KJ_ERROR_TEXT(cudaErrorNotSupported, "operation not supported"),
};
#undef KJ_ERROR_TEXT

ErrorText text_of(cudaError_t error) {
  for (const ErrorText& text : error_texts) {
    if (text.error == error) return text;
  }
  return {error, "unrecognized error code", "unrecognized error code"};
}

}  // namespace

int current_device() { return current; }

void set_current_device(int device) { current = device; }

bool can_reach(int device, int owner) { return device == owner || peers[device][owner]; }

std::size_t device_memory_bytes() {
  static const std::size_t bytes = sysconf(_SC_PHYS_PAGES) / 2 * getpagesize();
  return bytes;
}

void require(bool condition, const char* why, cudaError_t error) {
  if (!condition) throw Refusal{error, why};
}

void require_device(int device) {
  if (device >= 0 && device < device_count) return;
  throw Refusal{cudaErrorInvalidDevice,
                fmt::format("there is no device {} (use 0..{})", device, device_count - 1)};
}

std::recursive_mutex& api_mutex() {
  static std::recursive_mutex mutex;
  return mutex;
}

cudaError_t api_call(const char* name, const std::function<void()>& body) {
  if (running != nullptr) {
    fail_kernel(Cause::unsupported_feature, cudaErrorNotSupported,
                fmt::format("{} in device code", name));
  }
  const std::lock_guard lock(api_mutex());
  watch_for_crashes();
  try {
    if (sticky_error == cudaSuccess) body();
    return sticky_error;
  } catch (const Refusal& refusal) {
    if (!refusal.why.empty()) {
      report(Outcome::refused, refusal.cause, fmt::format("{} failed: {}", name, refusal.why));
    }
    return last_error = refusal.error;
  } catch (const std::bad_alloc&) {
    return last_error = cudaErrorMemoryAllocation;
  }
}

}  // namespace kj::emulator

using namespace kj::emulator;

bool kj_emulator_set_device_count(int count) {
  if (count < 1 || count > max_devices) return false;
  device_count = count;
  return true;
}

const char* cudaGetErrorName(cudaError_t error) { return text_of(error).name; }

const char* cudaGetErrorString(cudaError_t error) { return text_of(error).meaning; }

cudaError_t cudaPeekAtLastError() {
  return sticky_error != cudaSuccess ? sticky_error : last_error;
}

cudaError_t cudaGetLastError() {
  const cudaError_t error = cudaPeekAtLastError();
  last_error = cudaSuccess;
  return error;
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  return api_call(__func__, [&] { give(version, CUDART_VERSION); });
}

cudaError_t cudaDriverGetVersion(int* version) { return cudaRuntimeGetVersion(version); }

cudaError_t cudaGetDeviceCount(int* count) {
  return api_call(__func__, [&] { give(count, device_count); });
}

cudaError_t cudaGetDevice(int* device) {
  return api_call(__func__, [&] { give(device, current); });
}

cudaError_t cudaSetDevice(int device) {
  return api_call(__func__, [&] {
    require_device(device);
    current = device;
  });
}

cudaError_t cudaSetDeviceFlags(unsigned) {
  return api_call(__func__, [] {});
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache) {
  return api_call(__func__, [] {});
}

cudaError_t cudaDeviceSynchronize() {
  return api_call(__func__, [] { make_host_wait_for_device(current); });
}

// Their header comes in a package of its own.
extern "C" cudaError_t cudaProfilerStart() {
  return api_call(__func__, [] {});
}

extern "C" cudaError_t cudaProfilerStop() {
  return api_call(__func__, [] {});
}

cudaError_t cudaDeviceReset() {
  sticky_error = last_error = cudaSuccess;
  return api_call(__func__, [] {
    make_host_wait_for_device(current);
    release_device_memory(current);
    peers[current].reset();
    for (auto& reachable : peers) reachable.reset(current);
  });
}

cudaError_t cudaDeviceCanAccessPeer(int* can_access, int device, int peer) {
  return api_call(__func__, [&] {
    require_device(device);
    require_device(peer);
    give(can_access, device != peer);
  });
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
  return api_call(__func__, [&] {
    require_device(peer);
    require(peer != current, "a device is not its own peer", cudaErrorInvalidDevice);
    require(flags == 0, "the flags must be 0");
    require(!peers[current][peer], "", cudaErrorPeerAccessAlreadyEnabled);
    peers[current].set(peer);
  });
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  return api_call(__func__, [&] {
    require_device(peer);
    require(peers[current][peer], "", cudaErrorPeerAccessNotEnabled);
    peers[current].reset(peer);
  });
}

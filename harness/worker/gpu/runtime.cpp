#include "worker/gpu/runtime.hpp"

#include <ranges>
#include <string>

#include "worker/protocol.hpp"

namespace kj::device {

void check(cudaError_t error, const char* what) {
  if (error == cudaSuccess) return;
  throw Refusal{
      error == cudaErrorMemoryAllocation ? Status::out_of_memory : Status::error,
      std::string(what) + ": " + cudaGetErrorString(error) + " (" + cudaGetErrorName(error) + ")"};
}

int device_count() {
  int count = 0;
  check(cudaGetDeviceCount(&count), "cudaGetDeviceCount");
  return count;
}

int attribute(cudaDeviceAttr which, int device) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, device), "cudaDeviceGetAttribute");
  return value;
}

void use_device(int device) { check(cudaSetDevice(device), "cudaSetDevice"); }

void synchronize(std::span<const int> devices) {
  for (const int device : std::views::reverse(devices)) {
    use_device(device);
    check(cudaDeviceSynchronize(), "its work on the device failed");
  }
}

void check_last_error() {
  // Enabling peer access twice is harmless, and there is no way to ask first.
  if (const cudaError_t error = cudaGetLastError(); error != cudaErrorPeerAccessAlreadyEnabled)
    check(error, "it left a CUDA error unchecked");
}

// A failure here is sticky, so the next call reports it.
void Free::operator()(std::byte* memory) const noexcept { cudaFree(memory); }

void Unregister::operator()(std::byte* memory) const noexcept { cudaHostUnregister(memory); }

Memory allocate(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "cudaMalloc");
  return Memory(static_cast<std::byte*>(memory));
}

void fill(std::byte* to, std::byte value, std::size_t bytes) {
  check(cudaMemset(to, static_cast<int>(value), bytes), "cudaMemset");
}

void upload(std::byte* to, std::span<const std::byte> from) {
  if (from.empty()) return;
  check(cudaMemcpy(to, from.data(), from.size(), cudaMemcpyHostToDevice), "copying to the device");
}

void download(std::span<std::byte> to, const std::byte* from) {
  if (to.empty()) return;
  check(cudaMemcpy(to.data(), from, to.size(), cudaMemcpyDeviceToHost), "copying from the device");
}

void* allocate_for_all_devices(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, bytes, cudaHostAllocPortable | cudaHostAllocMapped),
        "cudaHostAlloc");
  return memory;
}

cudaStream_t make_stream() {
  // A blocking stream, so that work on the default stream falls between its events too.
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream), "cudaStreamCreate");
  return stream;
}

cudaEvent_t make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event), "cudaEventCreate");
  return event;
}

void record(cudaEvent_t event, cudaStream_t stream) {
  check(cudaEventRecord(event, stream), "cudaEventRecord");
}

double seconds_between(cudaEvent_t start, cudaEvent_t end) {
  check(cudaEventSynchronize(end), "cudaEventSynchronize");
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start, end), "cudaEventElapsedTime");
  return 1e-3 * milliseconds;
}

}  // namespace kj::device

// The CUDA runtime as the worker uses it. Every function throws a Refusal if its call fails.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <span>

namespace kj::device {

/// `what` names the call, or the moment at which the error came to light.
void check(cudaError_t error, const char* what);

int device_count();
int attribute(cudaDeviceAttr which, int device);
/// Makes it current for this thread, and gives it a context if it has none.
void use_device(int device);
/// Waits for all work on these devices, on every stream. The first is current afterwards.
void synchronize(std::span<const int> devices);
/// Reports a failed launch, which shows nowhere else.
void check_last_error();

struct Free {
  void operator()(std::byte* memory) const noexcept;
};
using Memory = std::unique_ptr<std::byte, Free>;

struct Unregister {
  void operator()(std::byte* memory) const noexcept;
};
/// Host memory that stays pinned as long as this lasts.
using PinnedMemory = std::unique_ptr<std::byte, Unregister>;

/// On the current device, aligned to 256 bytes.
Memory allocate(std::size_t bytes);
/// These two may return before the device has the bytes.
void fill(std::byte* to, std::byte value, std::size_t bytes);
void upload(std::byte* to, std::span<const std::byte> from);
void download(std::span<std::byte> to, const std::byte* from);

/// These last as long as the worker.
void* allocate_for_all_devices(std::size_t bytes);  ///< On the host.
cudaStream_t make_stream();
cudaEvent_t make_event();
void record(cudaEvent_t event, cudaStream_t stream);
/// Waits for `end`.
double seconds_between(cudaEvent_t start, cudaEvent_t end);

}  // namespace kj::device

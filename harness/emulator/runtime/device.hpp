// The emulated devices, which have the limits of compute capability 8.0, and the frame of every
// runtime API call.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <mutex>
#include <string>

#include "emulator/control.hpp"

namespace kj::emulator {

inline constexpr std::size_t default_shared_bytes = 48 << 10;
inline constexpr std::size_t max_shared_bytes = 163 << 10;

int current_device();
void set_current_device(int device);
bool can_reach(int device, int owner);
/// Half of the host's memory.
std::size_t device_memory_bytes();
int multiprocessor_count();
/// Registers and static shared memory are known only to nvcc, so they set no limit here.
int blocks_per_multiprocessor(std::size_t threads, std::size_t dynamic_shared_bytes);

/// Thrown inside `api_call` to return an error. With no reason, the hook is not told.
struct Refusal {
  cudaError_t error;
  std::string why;
  Cause cause = Cause::invalid_call;
};

void require(bool condition, const char* why, cudaError_t error = cudaErrorInvalidValue);
void require_device(int device);
/// These refuse a stream that does not exist.
int device_of(cudaStream_t stream);
int stream_number(cudaStream_t stream);

std::recursive_mutex& api_mutex();

/// Runs `body` with other host threads locked out, unless an error is sticky. Keeps what it returns
/// for cudaGetLastError.
cudaError_t api_call(const char* name, const std::function<void()>& body);

/// Stores a result through a pointer that the caller gave.
template <class T, class Value>
void give(T* destination, const Value& value) {
  require(destination != nullptr, "the pointer for the result is null");
  *destination = value;
}

}  // namespace kj::emulator

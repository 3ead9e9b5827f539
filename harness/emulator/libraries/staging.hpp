// What the stand-ins for libraries share. They use the runtime as any other program would.
#pragma once

#include <cuda_runtime_api.h>

#include <string>

#include "emulator/prelude/emulated/bridge.hpp"

namespace kj::emulator {

/// Tells the harness why `call` is about to return `result`.
template <class Result>
Result refused(const char* call, const std::string& why, Result result) {
  explain_refusal((call + (" failed: " + why)).c_str());
  return result;
}

/// Whether the current device's kernels could read the first byte.
inline bool is_reachable(const void* pointer) {
  cudaPointerAttributes attributes{};
  return cudaPointerGetAttributes(&attributes, pointer) == cudaSuccess &&
         attributes.devicePointer != nullptr;
}

/// False if the copy was refused, as it is beyond the end of an allocation.
inline bool stage(void* to, const void* from, std::size_t bytes, cudaStream_t stream) {
  return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream) == cudaSuccess;
}

inline int device_now() {
  int device = 0;
  cudaGetDevice(&device);
  return device;
}

}  // namespace kj::emulator

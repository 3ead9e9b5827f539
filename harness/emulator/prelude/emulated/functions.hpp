// The functions that nvcc gives every .cu file, as plain C++.
#pragma once

#include <cmath>

// How the toolkit is to declare threadIdx and its kin.
#define __STORAGE__ extern __attribute__((tls_model("initial-exec"))) __constinit thread_local const

// nvcc's default is C++17, where <math.h> leaves the name `lerp` to the user.
#define lerp fabs
// NOLINTBEGIN(modernize-deprecated-headers): CUDA has these names in the global namespace.
#include <math.h>
#undef lerp

#include <assert.h>
#include <ctype.h>
#include <cuda_runtime.h>
#include <device_launch_parameters.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
// NOLINTEND(modernize-deprecated-headers)

#include "atomics.hpp"
#include "bridge.hpp"
#include "conversions.hpp"
#include "integer.hpp"
#include "launch.hpp"
#include "math.hpp"
#include "memory.hpp"
#include "ptx.hpp"
#include "rounding.hpp"
#include "shifts.hpp"
#include "special.hpp"
#include "synchronize.hpp"
#include "textures.hpp"

namespace kj::emulator {

/// Picks between the two sides of a function that both may run.
[[gnu::always_inline]] constexpr bool in_device_code() {
  return __builtin_is_constant_evaluated() || is_on_device();
}

}  // namespace kj::emulator

// The toolkit keeps these overloads for nvcc.
template <class T>
cudaError_t cudaMemcpyToSymbol(const T& symbol, const void* from, size_t bytes, size_t offset = 0,
                               cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
  return cudaMemcpyToSymbol((const void*)&symbol, from, bytes, offset, kind);
}
template <class T>
cudaError_t cudaMemcpyToSymbolAsync(const T& symbol, const void* from, size_t bytes,
                                    size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyHostToDevice,
                                    cudaStream_t stream = nullptr) {
  return cudaMemcpyToSymbolAsync((const void*)&symbol, from, bytes, offset, kind, stream);
}
template <class T>
cudaError_t cudaMemcpyFromSymbol(void* to, const T& symbol, size_t bytes, size_t offset = 0,
                                 cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
  return cudaMemcpyFromSymbol(to, (const void*)&symbol, bytes, offset, kind);
}
template <class T>
cudaError_t cudaMemcpyFromSymbolAsync(void* to, const T& symbol, size_t bytes, size_t offset = 0,
                                      cudaMemcpyKind kind = cudaMemcpyDeviceToHost,
                                      cudaStream_t stream = nullptr) {
  return cudaMemcpyFromSymbolAsync(to, (const void*)&symbol, bytes, offset, kind, stream);
}
template <class T>
cudaError_t cudaGetSymbolAddress(void** address, const T& symbol) {
  return cudaGetSymbolAddress(address, (const void*)&symbol);
}
template <class T>
cudaError_t cudaGetSymbolSize(size_t* bytes, const T& symbol) {
  return cudaGetSymbolSize(bytes, (const void*)&symbol);
}
template <class... Parameters>
cudaError_t cudaFuncSetAttribute(void (*kernel)(Parameters...), cudaFuncAttribute name, int value) {
  return cudaFuncSetAttribute(reinterpret_cast<const void*>(kernel), name, value);
}
template <class... Parameters>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, void (*kernel)(Parameters...)) {
  return cudaFuncGetAttributes(attributes, reinterpret_cast<const void*>(kernel));
}
template <class... Parameters>
cudaError_t cudaFuncSetCacheConfig(void (*kernel)(Parameters...), cudaFuncCache preference) {
  return cudaFuncSetCacheConfig(reinterpret_cast<const void*>(kernel), preference);
}

inline void __barrier_sync(unsigned id) { kj::emulator::named_barrier(id, 0, false, true); }
inline void __barrier_sync_count(unsigned id, unsigned threads) {
  kj::emulator::named_barrier(id, threads, false, true);
}

/// Counts its calls on this host thread, so that a loop that waits for it ends soon. Differences
/// within a block repeat from run to run, but the values depend on which runner has the block.
[[gnu::noinline, gnu::no_sanitize("thread")]] inline long long clock64() {
  static thread_local long long cycles = 0;
  return cycles += 4096;
}

inline void __brkpt() { kj::emulator::trap("__brkpt() was called"); }
[[noreturn]] inline void __trap() { kj::emulator::trap("__trap() was called"); }

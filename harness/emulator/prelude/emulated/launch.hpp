// What a rewritten kernel calls, and the ways to launch one without <<<>>>.
#pragma once

#include <cuda_runtime.h>

#include <type_traits>
#include <utility>

#include "bridge.hpp"

namespace kj::emulator {

constexpr unsigned launch_bound(unsigned threads = 1024, unsigned = 0, unsigned = 0) {
  return threads;
}

/// Whether this library has a __shared__ variable whose name stands for one address, and not for
/// the running block's copy. Its blocks then cannot run side by side.
[[gnu::visibility("hidden")]] inline bool has_fixed_shared = false;
template <class Variable>
[[gnu::visibility("hidden")]] inline const bool is_fixed = has_fixed_shared = true;

// Everything is inlined, as by nvcc. g++ does not instrument a struct that is loaded straight into
// a call's argument, or stored straight from its result.
template <class Body>
[[gnu::flatten]] void run_thread(const void* body) {
  if constexpr (std::is_trivially_copy_constructible_v<Body> &&
                std::is_trivially_destructible_v<Body>) {
    Body (*static_cast<const Body*>(body))();
  } else {
    // A GPU copies the bytes, and calls no constructor or destructor.
    alignas(Body) unsigned char copy[sizeof(Body)];
    __builtin_memcpy(copy, body, sizeof copy);
    (*reinterpret_cast<Body*>(copy))();
  }
}

/// `body` is the kernel's, and holds its arguments. Each thread gets a copy.
template <class Body>
void launch(Kernel& kernel, const Body& body) {
  launch(kernel, run_thread<Body>, &body, sizeof body);
}

using KernelCaller = void (*)(const void* kernel, void** arguments);
inline thread_local KernelCaller told_caller = nullptr;

/// A kernel's first statement, in a source that may launch it through a void*.
template <class... Parameters>
void tell_type(void (*)(Parameters...)) {
  told_caller = [](const void* kernel, [[maybe_unused]] void** arguments) {
    [&]<size_t... index>(std::index_sequence<index...>) {
      reinterpret_cast<void (*)(Parameters...)>(const_cast<void*>(kernel))(
          *static_cast<std::remove_reference_t<Parameters>*>(arguments[index])...);
    }(std::index_sequence_for<Parameters...>());
  };
}

/// The other attributes are hints, or let work overlap that may as well run in order.
inline bool configure_from(const cudaLaunchConfig_t& launch, bool is_cooperative = false) {
  for (unsigned i = 0; i < launch.numAttrs; ++i) {
    const cudaLaunchAttribute& attribute = launch.attrs[i];
    if (attribute.id == cudaLaunchAttributeCooperative) is_cooperative = attribute.val.cooperative;
    if (attribute.id == cudaLaunchAttributeClusterDimension) {
      const auto [x, y, z] = attribute.val.clusterDim;
      if (x * y * z == 1) continue;
      report_not_emulated("a thread block cluster");
      return false;
    }
  }
  configure(launch.gridDim, launch.blockDim, launch.dynamicSmemBytes, launch.stream);
  if (is_cooperative) make_cooperative();
  return true;
}

inline cudaError_t launch_untyped(const cudaLaunchConfig_t& launch, bool is_cooperative,
                                  const void* kernel, void** arguments) {
  told_caller = nullptr;
  cudaFuncAttributes unused;
  // The runtime calls the kernel to learn of it, and the kernel tells its type.
  if (const cudaError_t error = cudaFuncGetAttributes(&unused, kernel)) return error;
  if (told_caller == nullptr) {
    report_not_emulated("a launch through a void* of a kernel from another source file");
    return cudaErrorNotSupported;
  }
  if (!configure_from(launch, is_cooperative)) return cudaErrorNotSupported;
  told_caller(kernel, arguments);
  return cudaPeekAtLastError();
}

}  // namespace kj::emulator

inline cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                    size_t shared_bytes, cudaStream_t stream) {
  return kj::emulator::launch_untyped({grid, block, shared_bytes, stream, nullptr, 0}, false,
                                      kernel, arguments);
}
inline cudaError_t cudaLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block,
                                               void** arguments, size_t shared_bytes,
                                               cudaStream_t stream) {
  return kj::emulator::launch_untyped({grid, block, shared_bytes, stream, nullptr, 0}, true, kernel,
                                      arguments);
}
inline cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* launch, const void* kernel,
                                       void** arguments) {
  return kj::emulator::launch_untyped(*launch, false, kernel, arguments);
}

/// The constraint ranks this above the toolkit's template, which would lose the kernel's type.
template <class... Parameters, class... Arguments>
  requires true
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* launch, void (*kernel)(Parameters...),
                               Arguments&&... arguments) {
  if (!kj::emulator::configure_from(*launch)) return cudaErrorNotSupported;
  kernel(std::forward<Arguments>(arguments)...);
  return cudaPeekAtLastError();
}

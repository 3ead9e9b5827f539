// What the bridge's parts share. The bridge makes the emulator PyTorch's device "cuda". It is
// compiled at run time, against the user's PyTorch.
#pragma once

#include <c10/core/Allocator.h>
#include <cuda_runtime_api.h>

namespace kj::pytorch {

/// Throws as PyTorch does.
void check(cudaError_t error);

/// Gives each tensor an allocation of its own, of just its size.
c10::Allocator* device_allocator();

/// PyTorch's, on this thread and the current device.
cudaStream_t current_stream();

/// Both come after `import torch`, since a CUDA build of PyTorch then registers its own.
void register_device();
void register_operators();

}  // namespace kj::pytorch

// Checked launches of one-dimensional grids, for any number of tasks.
#pragma once

#include <algorithm>
#include <limits>

#include "common/cuda/runtime.cuh"

namespace kj::cuda {

__host__ __device__ constexpr std::int64_t ceil_div(std::int64_t count, std::int64_t step) {
  return (count + step - 1) / step;
}

struct Grid {
  std::int64_t blocks;
  int threads;
  cudaStream_t stream;
  std::size_t shared_bytes = 0;
};

/// A kernel must opt in to more than 48 KiB of shared memory.
template <class Kernel>
void allow_shared_bytes(Kernel kernel, int bytes) {
  KJ_CUDA_CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
}

inline constexpr std::int64_t most_blocks = std::numeric_limits<int>::max();

/// For a kernel whose blocks loop over their tasks: it may get fewer blocks than it asks for.
template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), const Grid& grid, const Arguments&... arguments) {
  const auto blocks = static_cast<unsigned>(std::min(grid.blocks, most_blocks));
  kernel<<<blocks, grid.threads, grid.shared_bytes, grid.stream>>>(arguments...);
  check(cudaGetLastError(), "a kernel launch");
}

/// For a kernel that has no registers to spare for such a loop: a block for each task, in as many
/// launches as that takes. The kernel's last parameter is the task of block 0.
template <class Kernel, class... Arguments>
void launch_each(Kernel kernel, Grid grid, const Arguments&... arguments) {
  for (std::int64_t first = 0; grid.blocks > 0; first += most_blocks, grid.blocks -= most_blocks) {
    launch(kernel, grid, arguments..., first);
  }
}

}  // namespace kj::cuda

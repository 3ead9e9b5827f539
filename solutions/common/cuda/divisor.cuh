// Division of small numbers by one multiplication.
#pragma once

#include <cuda_runtime.h>

namespace kj::cuda {

struct Divisor {
  int size = 0;
  unsigned reciprocal = 0;

  Divisor() = default;
  __host__ __device__ explicit Divisor(int size)
      : size(size), reciprocal(((1U << 31) - 1) / size + 1) {}

  /// Exact for n >= 0 while n * size is below 2^31.
  __device__ int quotient(int n) const { return static_cast<int>(__umulhi(2 * n, reciprocal)); }
};

}  // namespace kj::cuda

// Makes a matrix that lies in shared memory ready for whitening: factored, with its diagonal as
// `whiten` takes it, and the sum of that diagonal's logarithms.
#pragma once

#include "bands.cuh"
#include "common/cuda/divisor.cuh"

namespace mvn {

/// Replaces the lower triangle of a covariance with L, where L Lᵀ is the matrix.
template <class T, int size>
__device__ __forceinline__ void factor_covariance(T (&a)[size][size]) {
#pragma unroll
  for (int j = 0; j < size; ++j) {
    a[j][j] = sqrt(a[j][j]);
    const T inverse = 1 / a[j][j];
#pragma unroll
    for (int i = j + 1; i < size; ++i) {
      a[i][j] *= inverse;
#pragma unroll
      for (int k = j + 1; k <= i; ++k) a[i][k] -= a[i][j] * a[k][j];
    }
  }
}

/// Mirrors a lower triangle in its antidiagonal. See factor.cuh for why a precision needs it.
template <class T, int size>
__device__ __forceinline__ void mirror(T (&a)[size][size]) {
#pragma unroll
  for (int i = 0; i < size; ++i) {
#pragma unroll
    for (int j = 0; j <= i; ++j) {
      if (i + j >= size - 1) continue;
      const T entry = a[i][j];
      a[i][j] = a[size - 1 - j][size - 1 - i];
      a[size - 1 - j][size - 1 - i] = entry;
    }
  }
}

/// By one thread, in registers, where the matrix is padded with the identity.
template <class T, int size>
__device__ __forceinline__ void prepare_alone(const Banded<T, size>& matrix, int n, Param param) {
  const bool is_inverse = param == Param::precision;
  if (param != Param::scale_tril) {
    T a[size][size];
#pragma unroll
    for (int i = 0; i < size; ++i) {
#pragma unroll
      for (int j = 0; j <= i; ++j) a[i][j] = i == j && i >= n ? 1 : matrix(i, j);
    }
    if (is_inverse) mirror(a);
    factor_covariance(a);
    if (is_inverse) mirror(a);
#pragma unroll
    for (int i = 0; i < size; ++i) {
#pragma unroll
      for (int j = 0; j <= i; ++j) matrix(i, j) = a[i][j];
    }
  }
  T log_diagonal = 0;
#pragma unroll 2
  for (int i = 0; i < n; ++i) {
    const T diagonal = matrix(i, i);
    log_diagonal += log(diagonal);
    matrix(i, i) = scale_of(is_inverse, diagonal);
  }
  matrix.log_diagonal() = log_diagonal;
}

__device__ __forceinline__ float inverse_root(float x) { return rsqrtf(x); }
__device__ __forceinline__ double inverse_root(double x) { return rsqrt(x); }

/// The block factors `count` matrices, with four threads for each row, except that it leaves the
/// diagonals squared. A column is scaled only at the end, so that each step takes one barrier.
template <class T, class MatrixAt>
__device__ __forceinline__ void factor_together(const MatrixAt& matrix_at, int count,
                                                const kj::cuda::Divisor& n, bool is_inverse) {
  const int own = static_cast<int>(threadIdx.x) % 4;
  const int last = n.size - 1;
  const auto for_rows = [&](const auto& visit) {
#pragma unroll 1
    for (int line = static_cast<int>(threadIdx.x) / 4; line < count * n.size;
         line += blockDim.x / 4) {
      const int m = n.quotient(line);
      const auto entry = [&](int i, int j) -> T& {
        return matrix_at(m)(is_inverse ? last - j : i, is_inverse ? last - i : j);
      };
      visit(entry, line - m * n.size);
    }
    __syncthreads();
  };
#pragma unroll 1
  for (int j = 0; j < last; ++j) {
    for_rows([&](const auto& entry, int i) {
      if (i <= j) return;
      const T scale = inverse_root(entry(j, j));
      const T left = entry(i, j) * scale;
#pragma unroll 2
      for (int k = j + 1 + own; k <= i; k += 4) entry(i, k) -= left * (entry(k, j) * scale);
    });
  }
  for_rows([&](const auto& entry, int i) {
#pragma unroll 1
    for (int j = own; j < i; j += 4) entry(i, j) *= inverse_root(entry(j, j));
  });
}

/// By a warp, after `factor_together` if the matrix needs that.
template <class T, int rows>
__device__ __forceinline__ void prepare_by_warp(const Banded<T, rows>& matrix, int n, Param param,
                                                int lane) {
  const bool is_inverse = param == Param::precision;
  T log_diagonal = 0;
  for (int i = lane; i < n; i += 32) {
    const T diagonal = param == Param::scale_tril ? matrix(i, i) : sqrt(matrix(i, i));
    log_diagonal += log(diagonal);
    matrix(i, i) = scale_of(is_inverse, diagonal);
  }
  log_diagonal = warp_sum(log_diagonal);
  if (lane == 0) matrix.log_diagonal() = log_diagonal;
}

}  // namespace mvn

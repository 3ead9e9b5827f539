// What the kernels share about triangles: one row of whitening, and staging in shared memory.
#pragma once

#include "operands.cuh"

namespace mvn {

/// z = L⁻¹ d, row by row. The triangle is L, to be solved with, or L⁻¹, to be multiplied by. Either
/// way a row needs the sum of its entries left of the diagonal, each times what an earlier row
/// `passed` on: z when solving, and d when multiplying.
template <class T>
struct Whitened {
  T z, passed;
};

/// What `whiten` takes for an entry of the diagonal.
template <class T>
__device__ __forceinline__ T scale_of(bool is_inverse, T diagonal) {
  return is_inverse ? diagonal : 1 / diagonal;
}

template <class T>
__device__ __forceinline__ Whitened<T> whiten(bool is_inverse, T d, T sum, T scale) {
  const T z = is_inverse ? d * scale + sum : (d - sum) * scale;
  return {z, is_inverse ? d : z};
}

/// Every one of `lanes` neighbouring lanes gets their sum.
template <int lanes = 32, class T>
__device__ __forceinline__ T warp_sum(T value) {
#pragma unroll
  for (int bit = lanes / 2; bit > 0; bit /= 2) value += __shfl_xor_sync(~0U, value, bit);
  return value;
}

inline constexpr int tile_size = 32;

/// The odd pitch keeps both a row and a column free of bank conflicts.
template <class T>
using Tile = T[tile_size][tile_size + 1];

/// How many of `n` rows or columns lie in the tile that starts at `first`.
__device__ __forceinline__ int tile_extent(Index first, Index n) {
  return n - first < tile_size ? static_cast<int>(n - first) : tile_size;
}

/// The block calls `visit(r, c)` for each entry of a tile that lies in the n x n lower triangle,
/// with neighbouring lanes on neighbours in `matrix`. `row` and `column` are the tile's corner.
template <class T, class Visit>
__device__ __forceinline__ void for_each_entry(const Matrix<T>& matrix, Index n, Index row,
                                               Index column, const Visit& visit) {
  const int rows = tile_extent(row, n);
  const int lane = static_cast<int>(threadIdx.x) % 32;
  const bool is_row_major = matrix.is_row_major();
  const int lines = is_row_major ? rows : tile_extent(column, n);
  const int warps = static_cast<int>(blockDim.x) / 32;
#pragma unroll 4
  for (int line = static_cast<int>(threadIdx.x) / 32; line < lines; line += warps) {
    const int r = is_row_major ? line : lane;
    const int c = is_row_major ? lane : line;
    if (r < rows && column + c <= row + r) visit(r, c);
  }
}

/// Copies those entries, and leaves the rest of `tile` as it is.
template <class T, class Source>
__device__ __forceinline__ void stage_tile(const Matrix<Source>& matrix, Index n, Index row,
                                           Index column, Tile<T>& tile) {
  for_each_entry(matrix, n, row, column,
                 [&](int r, int c) { tile[r][c] = matrix(row + r, column + c); });
}

}  // namespace mvn

// What the narrow kernel keeps in shared memory for a strip of columns, and how it gets there.
#pragma once

#include <cuda_pipeline_primitives.h>

#include "common/cuda/divisor.cuh"
#include "side.cuh"

namespace cdist {

using kj::cuda::Divisor;

inline constexpr int narrow_warps = 8;
inline constexpr int narrow_threads = 32 * narrow_warps;
inline constexpr int strip_width = 32 * 4;
template <class T>
inline constexpr int round_rows = sizeof(T) == 4 ? 16 : 8;

/// The rows that a block works on at a time.
template <class T>
struct Round {
  /// The spare quad spreads a column over the banks.
  static constexpr int pitch = strip_width + 4;

  alignas(16) T grad[round_rows<T>][pitch];
  alignas(16) T dist[round_rows<T>][pitch];
  alignas(16) T own[round_rows<T>][4];
};

template <class T>
struct Strip {
  Round<T> rounds[2];
  alignas(16) T others[4][strip_width];  ///< By coordinate.
};

/// The block starts to copy `rows` x `columns` elements, with neighbouring lanes on neighbours in
/// memory, from the end of one row on into the next. So short rows are read in whole sectors too.
/// `to` is in shared memory, and its rows are aligned if they are contiguous.
template <int most_rows, class T>
__device__ __forceinline__ void copy_async(const Matrix<const T>& from, int rows,
                                           const Divisor& columns, const Matrix<T>& to) {
  constexpr int wide = 16 / sizeof(T);
  const int thread = static_cast<int>(threadIdx.x);
  const auto address = reinterpret_cast<std::uintptr_t>(from.data);
  if (from.column_step == 1 && to.column_step == 1 && address % 16 == 0 &&
      (from.row_step | columns.size) % wide == 0) {
#pragma unroll 1
    for (int n = thread * wide; n < rows * columns.size; n += narrow_threads * wide) {
      const int row = columns.quotient(n);
      const int column = n - row * columns.size;
      __pipeline_memcpy_async(&to(row, column), &from(row, column), 16);
    }
    return;
  }
  const bool is_along = from.is_row_major();
  // Starting early by this much keeps requests on the boundaries of sectors.
  const int early = is_along ? static_cast<int>(address % 32 / sizeof(T)) : 0;
  const int count = (is_along ? rows : most_rows) * columns.size;
#pragma unroll 1
  for (int n = thread - early; n < count; n += narrow_threads) {
    const int row = is_along ? columns.quotient(max(n, 0)) : n % most_rows;
    const int column = is_along ? n - row * columns.size : n / most_rows;
    if (n >= 0 && row < rows) {
      __pipeline_memcpy_async(&to(row, column), &from(row, column), sizeof(T));
    }
  }
}

}  // namespace cdist

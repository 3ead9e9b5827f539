// At most four coordinates: reading grad and dist is the limit, so each is read once, by
// asynchronous copies that run a round of rows ahead, and both gradients come from that pass. A
// block takes a strip of columns and its warps take turns at the rows. A row's sum goes across the
// warp by shuffles; a column's stays in registers until the end.
#pragma once

#include "strips.cuh"

namespace cdist {

/// The warp's sum of `values.at[lane / 8]`. Halving the values as it goes takes 6 shuffles, not 20.
template <class T>
__device__ __forceinline__ T sum_across_warp(const Quad<T>& values, int lane) {
  const auto fold = [lane](T low, T high, int bit) {
    const bool is_high = (lane & bit) != 0;
    return (is_high ? high : low) + __shfl_xor_sync(~0U, is_high ? low : high, bit);
  };
  const T even = fold(values.at[0], values.at[2], 16);
  const T odd = fold(values.at[1], values.at[3], 16);
  T sum = fold(even, odd, 8);
#pragma unroll
  for (int bit = 4; bit > 0; bit /= 2) sum += __shfl_xor_sync(~0U, sum, bit);
  return sum;
}

/// A lane's four columns. Both members go by coordinate, and then by column.
template <class T>
struct Columns {
  Quad<T> others[4];
  Quad<T> sums[4] = {};

  /// Takes the terms of one row into the columns' sums, and returns their share of the row's.
  __device__ __forceinline__ Quad<T> add(const Side<T>& side, const Round<T>& round, int row,
                                         int lane) {
    const Quad<T> g = reinterpret_cast<const Quad<T>*>(round.grad[row])[lane];
    Quad<T> d{};
    if (side.norm != Norm::one) d = reinterpret_cast<const Quad<T>*>(round.dist[row])[lane];
    Quad<T> w;
#pragma unroll
    for (int e = 0; e < 4; ++e) w.at[e] = weight(side.norm, g.at[e], d.at[e], side.exponent);
    Quad<T> gained{};
    with_norm(side.norm, [&](auto known) {
#pragma unroll
      for (int k = 0; k < 4; ++k) {
        if (k >= side.m) break;
        const T own = round.own[row][k];
        const auto term = [&](int e) { return Term<T>{own - others[k].at[e], w.at[e], d.at[e]}; };
        for_slopes<decltype(known)::value, 4>(side.exponent, term, [&](int e, T factor) {
          gained.at[k] += w.at[e] * factor;
          sums[k].at[e] -= w.at[e] * factor;
        });
      }
    });
    return gained;
  }
};

/// The two sides of one problem. `by_row` has a part for each strip, and `by_column` one for each
/// run of `rows_per_part` rows.
template <class T>
__global__ void __launch_bounds__(narrow_threads, sizeof(T) == 4 ? 2 : 1)
    narrow_sums(const Side<T> by_row, const Side<T> by_column, const Index rows_per_part,
                const Index first_task) {
  __shared__ Strip<T> staged;
  __shared__ T row_sums[round_rows<T> * 4];

  const int thread = static_cast<int>(threadIdx.x);
  const int lane = thread % 32;
  const int warp = thread / 32;
  const Index task = first_task + blockIdx.x;
  const Index strip = task % by_row.parts;
  const Index part = task / by_row.parts % by_column.parts;
  const Index batch = task / by_row.parts / by_column.parts;
  const Operands<T> in = by_row.operands(batch);
  const Index j = strip * strip_width;
  const Divisor m(static_cast<int>(by_row.m));
  const Divisor width(static_cast<int>(min(Index{strip_width}, by_row.others - j)));
  const Index end = min((part + 1) * rows_per_part, by_row.rows);
  const auto rows_from = [&](Index i) {
    return static_cast<int>(min(Index{round_rows<T>}, end - i));
  };
  const auto fetch = [&](Index i, Round<T>& round) {
    const auto copy = [&](const Matrix<const T>& from, Index first, const Divisor& columns, T* to,
                          int pitch) {
      copy_async<round_rows<T>>(from.moved(i * from.row_step + first * from.column_step),
                                rows_from(i), columns, Matrix<T>{to, pitch, 1});
    };
    if (i < end) {
      copy(in.grad, j, width, round.grad[0], Round<T>::pitch);
      if (by_row.norm != Norm::one) copy(in.dist, j, width, round.dist[0], Round<T>::pitch);
      copy(in.own, 0, m, round.own[0], 4);
    }
    __pipeline_commit();
  };

  // No copy reaches the columns beyond the last, so they keep the weight 0.
  if (width.size < strip_width) {
    for (unsigned n = thread; n < sizeof staged / sizeof(uint4); n += narrow_threads) {
      reinterpret_cast<uint4*>(&staged)[n] = {};
    }
    __syncthreads();
  }
  copy_async<strip_width>(in.other.moved(j * in.other.row_step), width.size, m,
                          Matrix<T>{staged.others[0], 1, strip_width});
  __pipeline_commit();
  fetch(part * rows_per_part, staged.rounds[0]);
  __pipeline_wait_prior(1);
  __syncthreads();
  Columns<T> columns;
#pragma unroll
  for (int k = 0; k < 4; ++k) {
    columns.others[k] =
        k < m.size ? reinterpret_cast<const Quad<T>*>(staged.others[k])[lane] : Quad<T>{};
  }

  int turn = 0;
  for (Index i = part * rows_per_part; i < end; i += round_rows<T>, turn ^= 1) {
    fetch(i + round_rows<T>, staged.rounds[turn ^ 1]);
    __pipeline_wait_prior(1);
    __syncthreads();
    const int rows = rows_from(i);
#pragma unroll 1
    for (int row = warp; row < rows; row += narrow_warps) {
      const Quad<T> gained = columns.add(by_row, staged.rounds[turn], row, lane);
      if (by_row.out == nullptr) continue;
      const T sum = sum_across_warp(gained, lane);
      if (lane % 8 == 0 && lane / 8 < m.size) row_sums[row * m.size + lane / 8] = sum;
    }
    __syncthreads();
    if (by_row.out != nullptr && thread < rows * m.size) {
      by_row.deliver(strip, (batch * by_row.rows + i) * m.size + thread, row_sums[thread]);
    }
  }

  // The warps' sums take the rounds' place, and are added up from there.
  if (by_column.out == nullptr) return;
  auto& column_sums = reinterpret_cast<Quad<T>(&)[narrow_warps][4][32]>(staged);
  static_assert(sizeof column_sums <= sizeof staged);
#pragma unroll
  for (int k = 0; k < 4; ++k) column_sums[warp][k][lane] = columns.sums[k];
  __syncthreads();
#pragma unroll 1
  for (int place = thread; place < m.size * width.size; place += narrow_threads) {
    const int column = m.quotient(place);
    T sum = 0;
#pragma unroll
    for (const auto& sums : column_sums) {
      sum += sums[place - column * m.size][column / 4].at[column % 4];
    }
    by_column.deliver(part, (batch * by_column.rows + j) * m.size + place, sum);
  }
}

}  // namespace cdist

// Many coordinates: the arithmetic units are the limit. A term takes a subtraction and an FMA,
// since the form with one FMA cancels, so half the FMA rate is the most. What is left to save is
// all else. As in a matrix product, a thread keeps 8 rows x 4 coordinates in registers, and the
// block stages a panel of weights and other points in shared memory, so three 16-byte reads feed 32
// terms. The tile is taller where coordinates are few, and threads that it leaves free take other
// slices of the panel.
#pragma once

#include "panels.cuh"

namespace cdist {

template <class T>
inline constexpr int thread_rows = sizeof(T) == 4 ? 8 : 4;

struct WidePlan {
  /// A tile has 1 << shift threads along its rows, and along its coordinates: a warp at least.
  int row_shift, column_shift;
  Index row_tiles, column_tiles;
  Index others_per_part;  ///< Whole panels.
  Index tasks;
};

/// A thread's share of a tile.
template <class T>
struct Patch {
  static constexpr int row_quads = thread_rows<T> / 4;

  Quad<T> own[thread_rows<T>];
  Quad<T> sums[thread_rows<T>] = {};

  /// Adds the terms of a group of four points, which lie `step` apart.
  template <Norm norm>
  __device__ __forceinline__ void add(Panel<T>& panel, int row_quad, int group,
                                      const Quad<T>* points, int step, T exponent) {
#pragma unroll(norm == Norm::two ? 4 : 1)
    for (int e = 0; e < 4; ++e) {
      const Quad<T> other = points[e * step];
#pragma unroll
      for (int q = 0; q < row_quads; ++q) {
        const Quad<T> w = panel.weights.rows(row_quad + q, group, e);
        const Quad<T> d =
            slope_reads_distance(norm) ? panel.distances.rows(row_quad + q, group, e) : Quad<T>{};
#pragma unroll
        for (int r = 0; r < 4; ++r) {
          const auto term = [&](int c) {
            return Term<T>{own[4 * q + r].at[c] - other.at[c], w.at[r], d.at[r]};
          };
          const auto use = [&](int c, T factor) { sums[4 * q + r].at[c] += w.at[r] * factor; };
          for_slopes<norm, 4>(exponent, term, use);
        }
      }
    }
  }
};

template <class T>
__global__ void __launch_bounds__(wide_threads, sizeof(T) == 4 ? 2 : 1)
    wide_sums(const Side<T> side, const WidePlan plan, const Index first_task) {
  extern __shared__ uint4 memory[];
  auto& panel = *reinterpret_cast<Panel<T>*>(memory);
  // The registers are all needed for the patch.
  __shared__ Stager<T> stager;
  __shared__ Index first_element;
  static_assert(sizeof panel >= sizeof(Patch<T>::sums) * wide_threads);

  const int thread = static_cast<int>(threadIdx.x);
  const int tile_shift = plan.row_shift + plan.column_shift;
  const int column_quad = thread & ((1 << plan.column_shift) - 1);
  const int row_group = (thread >> plan.column_shift) & ((1 << plan.row_shift) - 1);
  const int slice = thread >> tile_shift;
  const int slices = wide_threads >> tile_shift;

  const Index task = first_task + blockIdx.x;
  const Index k = (task % plan.column_tiles * 4) << plan.column_shift;
  const Index i = (task / plan.column_tiles % plan.row_tiles * thread_rows<T>) << plan.row_shift;
  const Index part = task / plan.column_tiles / plan.row_tiles % side.parts;
  const Index batch = task / plan.column_tiles / plan.row_tiles / side.parts;
  const auto rows =
      static_cast<int>(std::min<Index>(thread_rows<T> << plan.row_shift, side.rows - i));
  const auto columns = static_cast<int>(std::min<Index>(4 << plan.column_shift, side.m - k));
  const Operands<T> in = side.operands(batch);
  if (thread == 0) {
    stager = Stager<T>::of(side, in, i, k, rows, columns, plan.column_shift);
    first_element = (batch * side.rows + i) * side.m + k;
  }

  // All slices need the tile's own points, so those pass through the panel's place.
  auto* quads = reinterpret_cast<Quad<T>*>(memory);
#pragma unroll 1
  for (int place = thread; place < thread_rows<T> << tile_shift; place += wide_threads) {
    const int row = place >> plan.column_shift;
    quads[place] =
        in.own.quad(i + row, k + 4 * column_quad, row < rows ? columns - 4 * column_quad : 0);
  }
  __syncthreads();
  Patch<T> patch;
  const int first_row = row_group * thread_rows<T>;
#pragma unroll
  for (int r = 0; r < thread_rows<T>; ++r) {
    patch.own[r] = quads[((first_row + r) << plan.column_shift) + column_quad];
  }

  const Index end = min((part + 1) * plan.others_per_part, side.others);
  __syncthreads();
  for (Index first = part * plan.others_per_part; first < end; first += panel_depth) {
    const auto depth = static_cast<int>(min(Index{panel_depth}, end - first));
    if (stager.is_all_in_quads) {
      stager.template stage<true>(first, depth, panel);
    } else {
      stager.template stage<false>(first, depth, panel);
    }
    __syncthreads();
    with_norm(side.norm, [&](auto known) {
#pragma unroll 1
      for (int group = slice; 4 * group < depth && first_row < rows; group += slices) {
        patch.template add<decltype(known)::value>(
            panel, first_row / 4, group,
            panel.points + (4 * group << plan.column_shift) + column_quad, 1 << plan.column_shift,
            side.exponent);
      }
    });
    __syncthreads();
  }

  // The slices' sums take the panel's place one after another, and are added up from there.
#pragma unroll
  for (int r = 0; r < thread_rows<T>; ++r) {
    quads[(thread_rows<T> * slice << tile_shift) + ((first_row + r) << plan.column_shift) +
          column_quad] = patch.sums[r];
  }
  __syncthreads();
#pragma unroll 1
  for (int place = thread; place < 4 * stager.rows << plan.column_shift; place += wide_threads) {
    const int row = place / 4 >> plan.column_shift;
    const int column = place & ((4 << plan.column_shift) - 1);
    if (column >= stager.columns) continue;
    T sum = 0;
    for (int s = 0; s < slices; ++s) {
      sum += quads[(thread_rows<T> * s << tile_shift) + place / 4].at[place % 4];
    }
    side.deliver(part, first_element + row * side.m + column, sum);
  }
}

}  // namespace cdist

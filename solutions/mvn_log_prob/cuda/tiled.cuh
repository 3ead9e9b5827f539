// Long events with many samples: the FMA units are the limit. As in a matrix product, a block takes
// 64 rows of 32 samples, stages the triangle a tile at a time, and keeps 4 rows x 4 samples in each
// thread's registers. On the diagonal tile, rows pass on their results by shuffles.
//
// Where groups of samples are too few for the GPU, each tile of rows gets a block of its own, and
// the blocks form a chain. A block uses each earlier tile's results as soon as they are there, so
// only its last product and its diagonal tile have to wait for the block before it.
#pragma once

#include "triangle.cuh"

namespace mvn {

inline constexpr int tiled_threads = 128;
inline constexpr int tiled_rows = 64;
inline constexpr int tiled_samples = 32;
inline constexpr int row_lanes = tiled_rows / 4;  ///< A thread has every 16th row.

/// What some rows add to a sample's result.
template <class T>
struct Totals {
  T squares, log_diagonal;
};

template <class T>
struct TiledPlan {
  Index groups;  ///< Of samples, for each matrix.
  int tiles;     ///< Of rows.
  /// What the rows pass on, as [slot][tile][sample][row]. Each block or chain has a slot.
  T* passed;
  /// Null without chains. Each chain's finished tiles, and then the blocks that have started.
  int* progress;
  Totals<T>* totals;  ///< Of each chain's samples, so far.
};

template <class T>
struct TiledMemory {
  /// The 16 spare bytes keep the quads of a column in different banks.
  using Line = T[tiled_rows + 16 / sizeof(T)];

  alignas(16) Line triangle[tiled_rows];
  alignas(16) Line passed[tiled_samples];
  Offsets samples[tiled_samples];
  int ticket;
};

template <class T>
__device__ __forceinline__ Quad<T>& quad_at(T* line, int quad) {
  return reinterpret_cast<Quad<T>*>(line)[quad];
}

/// Stages the tile whose corner is at `row` and `column`, with zeros beyond the matrix.
template <class T>
__device__ __forceinline__ void stage_triangle(const Matrix<const T>& triangle, Index n, Index row,
                                               Index column, TiledMemory<T>& memory) {
  constexpr int quads = tiled_rows / 4;
  const int thread = static_cast<int>(threadIdx.x);
  const bool is_row_major = triangle.is_row_major();
#pragma unroll 1
  for (int first = thread; first < tiled_rows * quads; first += 4 * tiled_threads) {
    Quad<T> entries[4];
    Quad<T>* places[4];
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      const int place = first + k * tiled_threads;
      const int r = is_row_major ? place / quads : place % tiled_rows;
      const int quad = is_row_major ? place % quads : place / tiled_rows;
      const Index j = column + 4 * quad;
      entries[k] = triangle.quad(row + r, j, row + r < n && j <= row + r ? n - j : 0);
      places[k] = &quad_at(memory.triangle[r], quad);
    }
#pragma unroll
    for (int k = 0; k < 4; ++k) *places[k] = entries[k];
  }
}

template <class T>
__device__ __forceinline__ void stage_passed(const T* passed, TiledMemory<T>& memory) {
  constexpr int quads = tiled_rows / 4;
#pragma unroll
  for (int first = 0; first < tiled_samples * quads; first += tiled_threads) {
    const int place = first + static_cast<int>(threadIdx.x);
    quad_at(memory.passed[place / quads], place % quads) =
        reinterpret_cast<const Quad<T>*>(passed)[place];
  }
}

/// A thread's rows and samples within a tile.
template <class T>
struct Patch {
  int row = static_cast<int>(threadIdx.x) % row_lanes;
  int sample = static_cast<int>(threadIdx.x) / row_lanes * 4;
  T d[4][4];  ///< Afterwards, what the rows pass on.
  T sums[4][4] = {};

  __device__ __forceinline__ void centre(const Operands<T>& in, Index first_row, int samples,
                                         const TiledMemory<T>& memory) {
#pragma unroll
    for (int s = 0; s < 4; ++s) {
#pragma unroll
      for (int r = 0; r < 4; ++r) {
        const Index i = first_row + row + r * row_lanes;
        d[r][s] = sample + s < samples && i < in.n ? in.centred(memory.samples[sample + s], i) : 0;
      }
    }
  }

  __device__ __forceinline__ void add_product(TiledMemory<T>& memory) {
#pragma unroll 2
    for (int quad = 0; quad < tiled_rows / 4; ++quad) {
      Quad<T> passed[4];
#pragma unroll
      for (int s = 0; s < 4; ++s) passed[s] = quad_at(memory.passed[sample + s], quad);
#pragma unroll
      for (int r = 0; r < 4; ++r) {
        const Quad<T> entries = quad_at(memory.triangle[row + r * row_lanes], quad);
#pragma unroll
        for (int s = 0; s < 4; ++s) {
#pragma unroll
          for (int e = 0; e < 4; ++e) sums[r][s] += entries.at[e] * passed[s].at[e];
        }
      }
    }
  }

  /// Finishes the thread's r-th row on the diagonal tile, and adds it to the rows below.
  template <int r>
  __device__ __forceinline__ void finish(TiledMemory<T>& memory, int rows, bool is_inverse,
                                         T (&squares)[4], T& log_diagonal) {
    if (r * row_lanes >= rows) return;
    const int own = row + r * row_lanes;
    const T diagonal = own < rows ? memory.triangle[own][own] : 1;
    const T scale = scale_of(is_inverse, diagonal);
    log_diagonal += log(diagonal);
#pragma unroll 1
    for (int quad = 0; quad < row_lanes / 4; ++quad) {
      Quad<T> entries[4];
#pragma unroll
      for (int below = r; below < 4; ++below) {
        entries[below] =
            quad_at(memory.triangle[row + below * row_lanes], r * row_lanes / 4 + quad);
      }
#pragma unroll
      for (int e = 0; e < 4; ++e) {
#pragma unroll
        for (int s = 0; s < 4; ++s) {
          const T ready = whiten(is_inverse, d[r][s], sums[r][s], scale).passed;
          const T passed = __shfl_sync(~0U, ready, 4 * quad + e, row_lanes);
          if (row > 4 * quad + e) sums[r][s] += entries[r].at[e] * passed;
#pragma unroll
          for (int below = r + 1; below < 4; ++below)
            sums[below][s] += entries[below].at[e] * passed;
        }
      }
    }
#pragma unroll
    for (int s = 0; s < 4; ++s) {
      const Whitened<T> whitened = whiten(is_inverse, d[r][s], sums[r][s], scale);
      d[r][s] = whitened.passed;
      squares[s] += whitened.z * whitened.z;
    }
    if constexpr (r < 3) finish<r + 1>(memory, rows, is_inverse, squares, log_diagonal);
  }

  __device__ __forceinline__ void pass_on(T* passed) const {
#pragma unroll
    for (int s = 0; s < 4; ++s) {
#pragma unroll
      for (int r = 0; r < 4; ++r) passed[(sample + s) * tiled_rows + row + r * row_lanes] = d[r][s];
    }
  }
};

/// The block waits until a chain has finished `tile`. `known` is the progress that it last saw.
__device__ __forceinline__ void await_tile(int* progress, int tile, int& known) {
  if (threadIdx.x == 0 && known <= tile) {
    while (known <= tile) known = atomicAdd(progress, 0);
    __threadfence();
  }
  __syncthreads();
}

/// The block whitens the tiles of rows from `first_tile` up to `end_tile`, for one group of
/// samples.
template <class T>
__device__ __forceinline__ void whiten_tiles(const Operands<T>& in, const TiledPlan<T>& plan,
                                             Index task, Index slot, int first_tile, int end_tile,
                                             TiledMemory<T>& memory) {
  constexpr int tile_elements = tiled_samples * tiled_rows;
  const int thread = static_cast<int>(threadIdx.x);
  const Offsets base = in.matrices.at(task / plan.groups);
  const Matrix<const T> triangle = in.triangle(task / plan.groups, base);
  const Index first_sample = task % plan.groups * tiled_samples;
  const auto samples = static_cast<int>(min(Index{tiled_samples}, in.samples.count - first_sample));
  if (thread < samples) memory.samples[thread] = in.sample_at(base, first_sample + thread);
  __syncthreads();

  const bool warp_has_samples = thread / 32 * (32 / row_lanes * 4) < samples;
  T* passed = plan.passed + slot * plan.tiles * tile_elements;
  T squares[4] = {};
  T log_diagonal = 0;
  int known = 0;
  for (int tile = first_tile; tile < end_tile; ++tile) {
    const Index row = Index{tile} * tiled_rows;
    Patch<T> patch;
    patch.centre(in, row, samples, memory);
    for (int left = 0; left <= tile; ++left) {
      stage_triangle(triangle, in.n, row, Index{left} * tiled_rows, memory);
      if (left == tile) break;
      if (plan.progress != nullptr) await_tile(plan.progress + slot, left, known);
      stage_passed(passed + Index{left} * tile_elements, memory);
      __syncthreads();
      if (warp_has_samples) patch.add_product(memory);
      __syncthreads();
    }
    __syncthreads();
    if (warp_has_samples) {
      const auto rows = static_cast<int>(min(Index{tiled_rows}, in.n - row));
      patch.template finish<0>(memory, rows, in.has_inverse(), squares, log_diagonal);
    }
    if (tile + 1 < plan.tiles) patch.pass_on(passed + Index{tile} * tile_elements);
    __syncthreads();
  }

  // The first four of a sample's lanes take one sample each.
  Totals<T> totals{0, warp_sum<row_lanes>(log_diagonal)};
#pragma unroll
  for (int s = 0; s < 4; ++s) {
    const T sum = warp_sum<row_lanes>(squares[s]);
    if (thread % row_lanes == s) totals.squares = sum;
  }
  const int sample = thread / row_lanes * 4 + thread % row_lanes;
  if (thread % row_lanes >= 4 || sample >= samples) return;
  if (first_tile > 0) {
    const Totals<T> before = plan.totals[slot * tiled_samples + sample];
    totals = {before.squares + totals.squares, before.log_diagonal + totals.log_diagonal};
  }
  if (end_tile < plan.tiles) {
    plan.totals[slot * tiled_samples + sample] = totals;
  } else {
    in.out[memory.samples[sample][in_out]] = in.log_prob(totals.squares, totals.log_diagonal);
  }
}

template <class T>
__global__ void __launch_bounds__(tiled_threads, sizeof(T) == 4 ? 3 : 2)
    tiled_events(const Operands<T> in, const TiledPlan<T> plan) {
  extern __shared__ uint4 bytes[];
  auto& memory = *reinterpret_cast<TiledMemory<T>*>(bytes);
  const Index tasks = in.matrices.count * plan.groups;
  const bool is_chained = plan.progress != nullptr;
  Index slot = blockIdx.x;
  int tile = 0;
  if (is_chained) {
    // Tiles go out in the order in which blocks start, so a block waits only for running ones.
    if (threadIdx.x == 0) memory.ticket = atomicAdd(plan.progress + tasks, 1);
    __syncthreads();
    slot = memory.ticket % static_cast<int>(tasks);
    tile = memory.ticket / static_cast<int>(tasks);
  }
  for (Index task = slot; task < tasks; task += gridDim.x) {
    whiten_tiles(in, plan, task, slot, tile, is_chained ? tile + 1 : plan.tiles, memory);
    __syncthreads();
  }
  if (is_chained && threadIdx.x == 0) {
    __threadfence();
    atomicExch(plan.progress + slot, tile + 1);
  }
}

}  // namespace mvn

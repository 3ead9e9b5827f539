// Up to 8 samples for each matrix: reading the triangle is the limit, and a thread for each sample
// would leave most of the GPU idle. So a whole block serves a matrix, 32 rows at a time. Eight
// lanes run along each row, 16 bytes each, and use every entry for all the samples. Then a warp
// finishes each sample's rows on the diagonal tile, by shuffles.
#pragma once

#include "triangle.cuh"

namespace mvn {

inline constexpr int most_few_threads = 256;
inline constexpr int most_few_samples = 8;

/// Sets `sums[s][r]` to the part of row `first + r`'s sum that lies left of the diagonal tile.
template <class T>
__device__ __forceinline__ void sum_left_of_tile(const Matrix<const T>& triangle, Index first,
                                                 int rows, const Quad<T>* passed, Index pitch,
                                                 int count,
                                                 T (&sums)[most_few_samples][tile_size]) {
  const int thread = static_cast<int>(threadIdx.x);
  for (int r = thread / 8; r < tile_size; r += static_cast<int>(blockDim.x) / 8) {
    T own[most_few_samples] = {};
    const Index end = r < rows ? first / 4 : 0;
#pragma unroll 1
    for (Index quad = thread % 8; quad < end; quad += 4 * 8) {
      Quad<T> entries[4];
#pragma unroll
      for (int q = 0; q < 4; ++q) {
        entries[q] = triangle.quad(first + r, 4 * (quad + 8 * q), quad + 8 * q < end ? 4 : 0);
      }
#pragma unroll
      for (int s = 0; s < most_few_samples; ++s) {
        if (s >= count) break;
#pragma unroll
        for (int q = 0; q < 4; ++q) {
          if (quad + 8 * q >= end) break;
          const Quad<T> earlier = passed[s * pitch + quad + 8 * q];
#pragma unroll
          for (int e = 0; e < 4; ++e) own[s] += entries[q].at[e] * earlier.at[e];
        }
      }
    }
#pragma unroll
    for (int s = 0; s < most_few_samples; ++s) {
      if (s >= count) break;
#pragma unroll
      for (int bit = 4; bit > 0; bit /= 2) own[s] += __shfl_xor_sync(~0U, own[s], bit);
      if (thread % 8 == 0) sums[s][r] = own[s];
    }
  }
}

/// What the rows pass on is kept in dynamic shared memory, in `pitch` quads for each sample.
template <class T>
__global__ void __launch_bounds__(most_few_threads, 2)
    few_samples(const Operands<T> in, const Index pitch) {
  extern __shared__ uint4 memory[];
  __shared__ Tile<T> tile;
  __shared__ T sums[most_few_samples][tile_size];
  __shared__ T squares[most_few_samples][tile_size];
  auto* passed = reinterpret_cast<Quad<T>*>(memory);
  const auto count = static_cast<int>(in.samples.count);
  const int lane = static_cast<int>(threadIdx.x) % 32;
  const int warp = static_cast<int>(threadIdx.x) / 32;
  const int warps = static_cast<int>(blockDim.x) / 32;

  for (Index task = blockIdx.x; task < in.matrices.count; task += gridDim.x) {
    const Offsets base = in.matrices.at(task);
    const Matrix<const T> triangle = in.triangle(task, base);
    const auto entry = [&](int s, Index i) -> T& { return passed[s * pitch + i / 4].at[i % 4]; };

    // A row's place holds its d until the row is done. Only its own lane touches it till then.
    for (int s = warp; s < count; s += warps) {
      const Offsets at = in.sample_at(base, s);
#pragma unroll 4
      for (Index i = lane; i < in.n; i += 32) entry(s, i) = in.centred(at, i);
      squares[s][lane] = 0;
    }

    T log_diagonal = 0;
    for (Index first = 0; first < in.n; first += tile_size) {
      const int rows = tile_extent(first, in.n);
      stage_tile(triangle, in.n, first, first, tile);
      if (first > 0) sum_left_of_tile(triangle, first, rows, passed, pitch, count, sums);
      __syncthreads();

      const bool has_row = lane < rows;
      const T diagonal = has_row ? tile[lane][lane] : 1;
      const T scale = scale_of(in.has_inverse(), diagonal);
      log_diagonal += log(diagonal);
      for (int s = warp; s < count; s += warps) {
        const T d = has_row ? entry(s, first + lane) : 0;
        T sum = first > 0 ? sums[s][lane] : 0;
#pragma unroll 4
        for (int k = 0; k < rows - 1; ++k) {
          const T earlier = __shfl_sync(~0U, whiten(in.has_inverse(), d, sum, scale).passed, k);
          if (has_row && lane > k) sum += tile[lane][k] * earlier;
        }
        if (!has_row) continue;
        const Whitened<T> row = whiten(in.has_inverse(), d, sum, scale);
        entry(s, first + lane) = row.passed;
        squares[s][lane] += row.z * row.z;
      }
      __syncthreads();
    }

    log_diagonal = warp_sum(log_diagonal);
    for (int s = warp; s < count; s += warps) {
      const T sum = warp_sum(squares[s][lane]);
      if (lane == 0) {
        in.out[in.sample_at(base, s)[in_out]] = in.log_prob(sum, log_diagonal);
      }
    }
  }
}

}  // namespace mvn

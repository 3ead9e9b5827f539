// Candidates for the minimum, and how those of several threads and blocks become one.
#pragma once

#include <limits>

#include "common/cuda/launch.cuh"
#include "keys.cuh"

namespace argmin {

using kj::cuda::ceil_div;

inline constexpr int warp_threads = 32;
inline constexpr int block_threads = 256;
inline constexpr int resident_blocks = 4;  ///< On a multiprocessor, at 64 registers a thread.

template <class K>
struct alignas(16) Best {
  K key;
  Index index;

  /// Loses to every element.
  __device__ static Best none() { return {~K{0}, std::numeric_limits<Index>::max()}; }

  /// The lower key wins and then the lower index, so the order of offers does not matter.
  __device__ void offer(K other_key, Index other_index) {
    if (other_key < key || (other_key == key && other_index < index)) {
      key = other_key;
      index = other_index;
    }
  }
};

/// As `join`, but no further than a warp.
template <class K>
__device__ __forceinline__ Best<K> join_in_warp(Best<K> best, int step, int span) {
  constexpr unsigned all_lanes = 0xffffffff;
#pragma unroll 1
  for (int apart = step; apart < min(span, warp_threads); apart *= 2) {
    const K key = __shfl_xor_sync(all_lanes, best.key, apart);
    const Index index = __shfl_xor_sync(all_lanes, best.index, apart);
    best.offer(key, index);
  }
  return best;
}

/// Among each `span` threads, joins those that are a multiple of `step` apart; the first `step` of
/// them get the results. Both are powers of two. The whole block must call it.
template <class K>
__device__ __forceinline__ Best<K> join(Best<K> best, int step, int span) {
  best = join_in_warp(best, step, span);
  const int apart = max(step, warp_threads);
  if (apart >= span) return best;

  __shared__ K keys[block_threads];
  __shared__ Index indices[block_threads];
  const int thread = static_cast<int>(threadIdx.x);
  keys[thread] = best.key;
  indices[thread] = best.index;
  __syncthreads();
  if ((thread & (span - 1)) < step) {
#pragma unroll 1
    for (int other = thread + apart; other < thread + span; other += apart) {
      best.offer(keys[other], indices[other]);
    }
  }
  __syncthreads();
  return best;
}

/// Where the first stage leaves its results: in the output, or as `each` candidates per output.
template <class K>
struct Results {
  Index* output;
  Best<K>* candidates;
  Index count;  ///< Of the outputs.
  Index each;

  __device__ void put(Index place, Index part, const Best<K>& best) const {
    if (each == 1) {
      output[place] = best.index;
    } else {
      candidates[part * count + place] = best;
    }
  }
};

/// The second stage. `lanes` threads share each output.
template <class K>
__global__ void __launch_bounds__(block_threads) join_candidates(Results<K> results, int lanes) {
  const int side_by_side = block_threads / lanes;
  const int lane = static_cast<int>(threadIdx.x) / side_by_side;
  const Index count = results.count;
  const Index step = Index{gridDim.x} * side_by_side;
  for (Index first = Index{blockIdx.x} * side_by_side; first < count; first += step) {
    const Index place = first + threadIdx.x % side_by_side;
    auto best = Best<K>::none();
    for (Index part = lane; place < count && part < results.each; part += lanes) {
      const Best<K> candidate = results.candidates[part * count + place];
      best.offer(candidate.key, candidate.index);
    }
    best = join(best, side_by_side, block_threads);
    if (lane == 0 && place < count) results.output[place] = best.index;
  }
}

}  // namespace argmin

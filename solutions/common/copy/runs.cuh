// Copies in the destination's memory order, in the widest words that alignment allows. Each thread
// has several loads in flight before it stores.
#pragma once

#include "common/copy/jobs.cuh"

namespace kj::copy {

inline constexpr int words_per_thread = 4;
inline constexpr int words_per_task = words_per_thread * block_threads;

struct Runs {
  std::int64_t words = 0;
  std::int64_t word_bytes = 0;
};

template <class Word>
__device__ __forceinline__ void copy_words(const JobTable<Runs>& table, const Task<Runs>& task) {
  const std::int64_t first = task.number * words_per_task + threadIdx.x;
  const std::int64_t left = task.job.shape.words - first;
  if (left <= 0) return;
  std::int64_t index[words_per_thread];
  std::int64_t from[words_per_thread] = {};
  std::int64_t to[words_per_thread] = {};
#pragma unroll
  for (int w = 0; w < words_per_thread; ++w) {
    index[w] = w * block_threads < left ? first + w * block_threads : first;
  }
  const int last = task.job.end_loop - 1;
#pragma unroll 1
  for (int l = task.job.first_loop; l <= last; ++l) {
    const Loop& loop = table.loops[l];
#pragma unroll
    for (int w = 0; w < words_per_thread; ++w) {
      const std::int64_t turn = l == last ? index[w] : loop.take_turn(index[w]);
      from[w] += turn * loop.from;
      to[w] += turn * loop.to;
    }
  }
  Word words[words_per_thread] = {};
#pragma unroll
  for (int w = 0; w < words_per_thread; ++w) {
    if (w * block_threads < left)
      words[w] = *reinterpret_cast<const Word*>(task.ends.from + from[w]);
  }
#pragma unroll
  for (int w = 0; w < words_per_thread; ++w) {
    if (w * block_threads < left) *reinterpret_cast<Word*>(task.ends.to + to[w]) = words[w];
  }
}

static __global__ void __launch_bounds__(block_threads, resident_blocks)
    copy_runs(const __grid_constant__ JobTable<Runs> table, std::int64_t first_task) {
  const Task<Runs> task = table.find(first_task + blockIdx.x);
  switch (task.job.shape.word_bytes) {
    case 1: return copy_words<std::uint8_t>(table, task);
    case 2: return copy_words<std::uint16_t>(table, task);
    case 4: return copy_words<std::uint32_t>(table, task);
    case 8: return copy_words<std::uint64_t>(table, task);
    default: return copy_words<uint4>(table, task);
  }
}

inline Recipe<Runs> runs_recipe(const PartCopy& copy) {
  const std::int64_t word = std::min(copy.alignment(), widest_word);
  std::int64_t words = copy.nest.run_bytes / word;
  std::vector<Axis> loops;
  if (words > 1) loops.push_back({words, word, word});
  for (const Axis& axis : copy.nest.axes) {
    loops.push_back(axis);
    words *= axis.size;
  }
  return {{words, word}, loops, cuda::ceil_div(words, words_per_task)};
}

}  // namespace kj::copy

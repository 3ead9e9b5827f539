// Up to n = 64: memory is the limit to about n = 32, and the FMA units beyond. A block keeps a few
// distributions in shared memory, factors them there, and gives each thread one sample of one of
// them at a time. Threads are in the output's order, and a warp stages its own samples, so there
// are no barriers in the loop and every sector is read or written whole.
#pragma once

#include <bit>

#include "small_factor.cuh"
#include "staging.cuh"

namespace mvn {

inline constexpr int longest_short_event = 64;
template <class T>
inline constexpr int most_short_threads = sizeof(T) == 4 ? 256 : 128;
inline constexpr int most_short_bytes = 96 * 1024;

/// For each multiprocessor: as many as leave a thread the registers that it needs.
template <class T, int rows>
inline constexpr int least_short_blocks = (sizeof(T) == 4 ? 2 : 3) + (rows <= 8) + (rows <= 4);

struct ShortPlan {
  int bands;
  int matrix_pitch, sample_pitch;  ///< In shared memory.
  int matrices, samples;           ///< That a block has at a time.
  int threads;
  bool has_samples_innermost;
  bool loc_changes;  ///< Among the samples of a matrix. If not, it is kept with the matrix.
  Index sharers;     ///< The blocks that split a matrix's samples.
  Divisor n;
  RowWords value, loc, triangle;

  [[nodiscard]] int sample_threads() const { return (matrices * samples + 31) / 32 * 32; }
  [[nodiscard]] int elements() const {
    return matrices * matrix_pitch + sample_threads() * sample_pitch;
  }
};

/// An odd number of 16-byte words, so that lanes which each read their own meet no bank conflict.
template <class T>
constexpr int odd_pitch(int elements) {
  return ((elements + widest<T> - 1) / widest<T> | 1) * widest<T>;
}

template <class T, int rows>
ShortPlan plan_short_events(const Operands<T>& in, const Batches& batches, Index multiprocessors) {
  const Index n = in.n;
  const Offsets steps = batches.all_steps();
  ShortPlan plan{};
  plan.bands = static_cast<int>(kj::cuda::ceil_div(n, rows));
  plan.matrix_pitch = odd_pitch<T>(Banded<T, rows>::elements(plan.bands));
  plan.sample_pitch = odd_pitch<T>(plan.bands * rows);
  plan.has_samples_innermost = batches.has_samples_innermost();
  plan.loc_changes = batches.loc_changes();
  plan.n = Divisor(static_cast<int>(n));
  plan.value = RowWords::of(in.value, n, in.value_step, steps[in_value]);
  plan.loc = RowWords::of(in.loc, n, in.loc_step, steps[in_loc]);
  plan.triangle =
      RowWords::of(in.matrix.data, n, in.matrix.column_step, steps[in_matrix] | in.matrix.row_step);

  constexpr int half = most_short_bytes / 2 / sizeof(T);
  const int threads =
      most_short_threads<T> * plan.sample_pitch <= half ? most_short_threads<T> : 128;
  const int that_fit = std::min(half, 2 * half - threads * plan.sample_pitch) / plan.matrix_pitch;
  // As many matrices as fill the block, unless that leaves multiprocessors idle, but enough for a
  // warp, and for whole sectors of the output.
  const Index that_fill =
      std::min(threads / in.samples.count, in.matrices.count / (2 * multiprocessors));
  const Index fewest = std::max<Index>(64 / in.samples.count, plan.has_samples_innermost ? 1 : 8);
  const auto wanted = static_cast<unsigned>(std::min<Index>(std::max(that_fill, fewest), that_fit));
  plan.matrices = static_cast<int>(std::min<Index>(std::bit_floor(wanted), in.matrices.count));
  plan.samples = static_cast<int>(std::min<Index>(threads / plan.matrices, in.samples.count));
  // Larger matrices are prepared by more threads than may have samples. The others then leave.
  const bool factors = in.param != Param::scale_tril;
  const int each = factors ? 4 * tallest_band * plan.bands : 32;
  const int helpers = rows < tallest_band ? 0 : std::min(each * plan.matrices, threads);
  plan.threads = std::max(plan.sample_threads(), helpers);

  // Each sharer reads the matrix again. This many samples make that a twelfth of its traffic.
  const Index that_repay = std::max<Index>(6 * (n + 10), plan.samples);
  // Several waves of blocks even out the load, but each wave would factor again.
  const Index blocks = (factors ? least_short_blocks<T, rows> : 12) * multiprocessors;
  const Index groups = kj::cuda::ceil_div(in.matrices.count, plan.matrices);
  plan.sharers =
      std::clamp<Index>(in.samples.count / that_repay, 1, kj::cuda::ceil_div(blocks, groups));
  return plan;
}

/// The block stages and prepares `count` distributions from `first` on, padded with zeros.
template <class T, int rows>
__device__ __forceinline__ void stage_distributions(const Operands<T>& in, const ShortPlan& plan,
                                                    Index first, int count, T* staged) {
  const int thread = static_cast<int>(threadIdx.x);
  const int threads = static_cast<int>(blockDim.x);
  const int n = plan.n.size;
  const auto banded = [&](int m) {
    return Banded<T, rows>{staged + m * plan.matrix_pitch, rows < tallest_band ? 1 : plan.bands};
  };
  if (n % rows != 0 || plan.loc_changes) {
    for (int word = thread; word < count * plan.matrix_pitch / widest<T>; word += threads) {
      reinterpret_cast<uint4*>(staged)[word] = {};
    }
    __syncthreads();
  }
  plan.triangle.with_word<T>([&]<class Word>(Word) {
    const Divisor& words = plan.triangle.count;
    move_words<Word, 4>(staged, thread, threads, count * n * words.size, [&](int word) {
      const int line = words.quotient(word);
      const int m = plan.n.quotient(line);
      if (m >= count) return Move<T>{};
      const Matrix<const T> triangle = in.matrix.moved(in.matrices.at(first + m)[in_matrix]);
      const int along = (word - line * words.size) * Word::width;
      const bool is_row_major = Word::width > 1 || triangle.is_row_major();
      const int i = is_row_major ? line - m * n : along;
      const int j = is_row_major ? along : line - m * n;
      return Move<T>{&triangle(i, j), j <= i ? static_cast<int>(&banded(m)(i, j) - staged) : -1};
    });
  });
  move_words<Word<T, 1>, 4>(
      staged, thread, threads, plan.loc_changes ? 0 : count * n, [&](int element) {
        const int m = plan.n.quotient(element);
        if (m >= count) return Move<T>{};
        const int i = element - m * n;
        return Move<T>{in.loc + in.matrices.at(first + m)[in_loc] + i * in.loc_step,
                       static_cast<int>(banded(m).loc() + i - staged)};
      });
  __syncthreads();
  if constexpr (rows < tallest_band) {
    if (thread < count) prepare_alone(banded(thread), n, in.param);
  } else {
    if (in.param != Param::scale_tril) factor_together<T>(banded, count, plan.n, in.has_inverse());
    for (int m = thread / 32; m < count; m += threads / 32) {
      prepare_by_warp(banded(m), n, in.param, thread % 32);
    }
  }
  __syncthreads();
}

/// Below `tallest_band` rows there is one band.
template <class T, int rows>
__global__ void __launch_bounds__(most_short_threads<T>, (least_short_blocks<T, rows>))
    short_events(const Operands<T> in, const ShortPlan plan, const Index first_task) {
  extern __shared__ uint4 memory[];
  T* staged = reinterpret_cast<T*>(memory);
  const Index task = first_task + blockIdx.x;
  const Index first_matrix = task / plan.sharers * plan.matrices;
  const auto count = static_cast<int>(min(Index{plan.matrices}, in.matrices.count - first_matrix));
  stage_distributions<T, rows>(in, plan, first_matrix, count, staged);

  const int thread = static_cast<int>(threadIdx.x);
  const int m = plan.has_samples_innermost ? thread / plan.samples : thread % plan.matrices;
  const int s = plan.has_samples_innermost ? thread % plan.samples : thread / plan.matrices;
  const bool has_place = m < count && s < plan.samples;
  const int bands = rows < tallest_band ? 1 : plan.bands;
  const Banded<T, rows> matrix{staged + m * plan.matrix_pitch, bands};
  T* in_warp = staged + plan.matrices * plan.matrix_pitch + thread / 32 * 32 * plan.sample_pitch;
  T* own = in_warp + thread % 32 * plan.sample_pitch;
  const Offsets base = in.matrices.at(first_matrix + min(m, count - 1));

  for (Index sample = task % plan.sharers * plan.samples + s;;
       sample += plan.sharers * plan.samples) {
    const bool is_active = has_place && sample < in.samples.count;
    const unsigned active = __ballot_sync(~0U, is_active);
    if (active == 0) return;
    const Offsets at = in.sample_at(base, is_active ? sample : 0);
    for (int i = plan.n.size; i < bands * rows; ++i) own[i] = 0;
    constexpr int in_flight = rows < tallest_band ? 4 : 8;
    stage_rows<in_flight, false>(in.value, at[in_value], in.value_step, plan.value, active, in_warp,
                                 plan.sample_pitch);
    if (plan.loc_changes) {
      stage_rows<4, true>(in.loc, at[in_loc], in.loc_step, plan.loc, active, in_warp,
                          plan.sample_pitch);
    }
    if (is_active) {
      T squares = 0;
#pragma unroll 1
      for (int band = 0; band < bands; ++band) {
        squares += matrix.whiten_band(band, in.has_inverse(), reinterpret_cast<Quad<T>*>(own));
      }
      in.out[at[in_out]] = in.log_prob(squares, matrix.log_diagonal());
    }
    __syncwarp();
  }
}

}  // namespace mvn

// Copies rows of n elements to shared memory with neighbouring lanes on neighbours in memory, from
// the end of one row on into the next. So rows of any length are read in whole sectors.
#pragma once

#include "common/cuda/divisor.cuh"
#include "operands.cuh"

namespace mvn {

using kj::cuda::Divisor;

template <class T, int count>
struct alignas(count * sizeof(T)) Word {
  static constexpr int width = count;
  T at[count];
};

/// The elements in 16 bytes.
template <class T>
inline constexpr int widest = 16 / sizeof(T);

/// How a tensor's rows are read: 16 bytes at a time, or by elements.
struct RowWords {
  bool are_wide = false;
  Divisor count;  ///< In a row.

  /// `steps` is every step from one row to another, or-ed together.
  template <class T>
  static RowWords of(const T* data, Index n, Index step, Index steps) {
    const bool are_wide = step == 1 && (n | steps) % widest<T> == 0 &&
                          reinterpret_cast<std::uintptr_t>(data) % 16 == 0;
    return {are_wide, Divisor(static_cast<int>(are_wide ? n / widest<T> : n))};
  }

  /// Calls `body(Word())`. All threads branch alike.
  template <class T, class Body>
  __device__ __forceinline__ void with_word(const Body& body) const {
    if (are_wide) {
      body(Word<T, widest<T>>());
    } else {
      body(Word<T, 1>());
    }
  }
};

/// To a place in shared memory, counted in elements. If that is negative, nothing moves.
template <class T>
struct Move {
  const T* from = nullptr;
  int place = -1;
};

/// Makes `move_at(n)` for n = `own` + a multiple of `threads`, below `count` rounded up to such a
/// multiple. A thread issues `in_flight` loads before it uses the first.
template <class Word, int in_flight, bool subtracts = false, class T, class MoveAt>
__device__ __forceinline__ void move_words(T* to, int own, int threads, int count,
                                           const MoveAt& move_at) {
#pragma unroll 1
  for (int first = 0; first < count; first += in_flight * threads) {
    Word words[in_flight] = {};
    int places[in_flight];
#pragma unroll
    for (int k = 0; k < in_flight; ++k) {
      const int n = first + k * threads;
      const Move<T> move = n < count ? move_at(n + own) : Move<T>{};
      places[k] = move.place;
      if (move.place >= 0) words[k] = *reinterpret_cast<const Word*>(move.from);
    }
#pragma unroll
    for (int k = 0; k < in_flight; ++k) {
      if (places[k] < 0) continue;
      Word& staged = *reinterpret_cast<Word*>(to + places[k]);
      if constexpr (subtracts) {
        const Word before = staged;
#pragma unroll
        for (int e = 0; e < Word::width; ++e) words[k].at[e] = before.at[e] - words[k].at[e];
      }
      staged = words[k];
    }
  }
}

/// A warp copies, or subtracts, the row at each active lane's `offset` to `rows + lane * pitch`.
template <int in_flight, bool subtracts, class T>
__device__ __forceinline__ void stage_rows(const T* data, Index offset, Index step,
                                           const RowWords& words, unsigned active, T* rows,
                                           int pitch) {
  const int lane = static_cast<int>(threadIdx.x) % 32;
  words.with_word<T>([&]<class Word>(Word) {
    // Starting early by this much keeps requests on the boundaries of sectors.
    const auto start = reinterpret_cast<std::uintptr_t>(data + __shfl_sync(~0U, offset, 0));
    const int early = Word::width == 1 && step == 1 ? static_cast<int>(start % 32 / sizeof(T)) : 0;
    move_words<Word, in_flight, subtracts>(
        rows, lane, 32, 32 * words.count.size + early, [&](int n) {
          n -= early;
          // Where a row's elements lie apart, those of neighbouring rows may not.
          const bool is_along = Word::width > 1 || step == 1;
          const int row = is_along ? words.count.quotient(max(n, 0)) : lane;
          const int i = (is_along ? n - row * words.count.size : n / 32) * Word::width;
          const bool is_wanted = n >= 0 && row < 32 && (active >> row & 1) != 0;
          return Move<T>{data + __shfl_sync(~0U, offset, row) + (is_along ? i : i * step),
                         is_wanted ? row * pitch + i : -1};
        });
  });
  __syncwarp();
}

}  // namespace mvn

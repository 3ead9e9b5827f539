// Moves a tile between shared memory and segments of global memory. A segment's whole sectors go in
// 16-byte words, whatever its alignment, and only its ragged ends go unit by unit. All reordering
// is in the units' places in shared memory.
#pragma once

#include <bit>
#include <cstring>

#include "common/copy/jobs.cuh"
#include "common/cuda/divisor.cuh"

namespace kj::copy {

using cuda::Divisor;

inline constexpr int tile_bytes = 16 * 1024;

/// Unit n of a segment has the place `n % period * inner + n / period * outer`, from the first's.
struct Pattern {
  Divisor period;
  int inner = 1, outer = 0;

  static Pattern linear(int step) { return {Divisor(2 * tile_bytes), step, 0}; }
  static Pattern periodic(int period, int inner, int outer) {
    return period == 1 ? linear(outer) : Pattern{Divisor(period), inner, outer};
  }
};

/// The units that one access to global memory moves. Without `memory` there are none.
struct Piece {
  std::byte* memory = nullptr;
  int place = 0;
  int before_wrap = 0;  ///< Units left in the period.
  int period = 0, inner = 0, outer = 0;
};

/// A segment's ragged ends together are shorter than this.
inline constexpr int ragged_bytes = 2 * sector_bytes;

/// The 16-byte words in the whole sectors of an aligned segment.
inline int words_in(std::int64_t bytes) { return static_cast<int>(bytes / sector_bytes * 2); }

template <class Unit>
struct Segment {
  std::byte* memory;
  int count;
  int place;
  Pattern pattern;

  /// Unit n, if they lie `step` bytes apart.
  __device__ Piece unit(int n, std::int64_t step = sizeof(Unit)) const {
    const int periods = pattern.period.quotient(n);
    const int turn = n - periods * pattern.period.size;
    return {n < count ? memory + n * step : nullptr,
            place + turn * pattern.inner + periods * pattern.outer,
            pattern.period.size - turn,
            pattern.period.size,
            pattern.inner,
            pattern.outer};
  }

  /// The n-th word of its whole sectors.
  __device__ Piece word(int n) const {
    Piece piece = unit(head() + n * (per_sector / 2));
    if (n * (per_sector / 2) >= body()) piece.memory = nullptr;
    return piece;
  }

  /// The n-th unit outside its whole sectors.
  __device__ Piece ragged_unit(int n) const { return unit(n < head() ? n : n + body()); }

 private:
  static constexpr int per_sector = sector_bytes / sizeof(Unit);

  __device__ int head() const {
    const auto low_bits = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(memory));
    return static_cast<int>((0 - low_bits) % sector_bytes / sizeof(Unit));
  }
  __device__ int body() const { return max(count - head(), 0) & -per_sector; }
};

/// Permutes each 128 bytes, so that places any power of two apart lie in different banks.
template <class Unit>
__device__ __forceinline__ Unit& unit_at(uint4* tile, int place) {
  constexpr int bank_bytes = sizeof(Unit) < 4 ? 4 : sizeof(Unit);
  constexpr int bits = std::countr_zero(128U / bank_bytes);
  constexpr int mask = (128 - bank_bytes) / sizeof(Unit);
  return reinterpret_cast<Unit*>(tile)[place ^ (((place >> bits) ^ (place >> 2 * bits)) & mask)];
}

/// Moves the units of `word` to or from the places that `next_place` returns.
template <class Unit, bool fills_tile, class Word, class NextPlace>
__device__ __forceinline__ void exchange_units(uint4* tile, Word& word, NextPlace next_place) {
  Unit units[sizeof(Word) / sizeof(Unit)];
  if constexpr (fills_tile) memcpy(units, &word, sizeof word);
#pragma unroll
  for (Unit& unit : units) {
    Unit& staged = unit_at<Unit>(tile, next_place());
    if constexpr (fills_tile) {
      staged = unit;
    } else {
      unit = staged;
    }
  }
  if constexpr (!fills_tile) memcpy(&word, units, sizeof word);
}

template <class Unit, bool fills_tile, class Word>
__device__ __forceinline__ void exchange(uint4* tile, Word& word, Piece piece) {
  constexpr int units = sizeof(Word) / sizeof(Unit);
  int n = 0;
  // Narrow units are so many that the instructions for each one count.
  if constexpr (units > 4) {
    constexpr int per_bank = units / 4;
    if (piece.before_wrap >= units) {
      if (piece.inner == 1 && piece.place % per_bank == 0) {
        return exchange_units<std::uint32_t, fills_tile>(
            tile, word, [&] { return piece.place / per_bank + n++; });
      }
      return exchange_units<Unit, fills_tile>(tile, word,
                                              [&] { return piece.place + n++ * piece.inner; });
    }
  }
  const int wrap = piece.outer - (piece.period - 1) * piece.inner;
  exchange_units<Unit, fills_tile>(tile, word, [&] {
    const int place = piece.place;
    const bool wraps = ++n == piece.before_wrap;
    piece.place += wraps ? wrap : piece.inner;
    if (wraps) piece.before_wrap += piece.period;
    return place;
  });
}

/// The block moves a Word for each `piece_at(n)`, n below `count`.
template <class Word, class Unit, bool fills_tile, class PieceAt>
__device__ __forceinline__ void move_pieces(uint4* tile, int count, const PieceAt& piece_at) {
  constexpr int in_flight = fills_tile ? 4 : 1;
#pragma unroll 1
  for (int first = static_cast<int>(threadIdx.x); first < count;
       first += in_flight * block_threads) {
    Piece pieces[in_flight];
    Word words[in_flight] = {};
#pragma unroll
    for (int k = 0; k < in_flight; ++k) {
      const int n = first + k * block_threads;
      pieces[k] = piece_at(min(n, count - 1));
      if (n >= count) pieces[k].memory = nullptr;
      if (fills_tile && pieces[k].memory != nullptr) {
        words[k] = *reinterpret_cast<const Word*>(pieces[k].memory);
      }
    }
#pragma unroll
    for (int k = 0; k < in_flight; ++k) {
      if (pieces[k].memory == nullptr) continue;
      exchange<Unit, fills_tile>(tile, words[k], pieces[k]);
      if (!fills_tile) *reinterpret_cast<Word*>(pieces[k].memory) = words[k];
    }
  }
}

/// One axis of a full tile, as the source or the destination sees it.
struct Extent {
  int length;
  std::int64_t step;  ///< In bytes.
  int place_step;
};

/// A side of a tile: lines at even steps. Each is a segment, unless they touch and so make one.
class Lines {
 public:
  Lines() = default;

  /// `are_whole` says that the lines are as long in every tile.
  Lines(const Extent& along, const Extent& across, std::int64_t unit_bytes, bool are_whole)
      : step_(along.step),
        line_step_(across.step),
        line_place_(across.place_step),
        touch_(are_whole && along.step == unit_bytes && across.step == along.length * unit_bytes),
        pattern_(touch_ && across.place_step != along.length * along.place_step
                     ? Pattern::periodic(along.length, along.place_step, across.place_step)
                     : Pattern::linear(along.place_step)) {
    const int count = along.length * (touch_ ? across.length : 1);
    const bool has_words = step_ == unit_bytes && count * unit_bytes >= ragged_bytes;
    if (has_words) words_ = Divisor(words_in(count * unit_bytes));
    units_ = Divisor(has_words ? static_cast<int>(ragged_bytes / unit_bytes) : count);
  }

  template <class Unit, bool fills_tile>
  __device__ __forceinline__ void move(uint4* tile, const std::byte* memory, int length,
                                       int lines) const {
    const int count = touch_ ? length * lines : length;
    const int segments = touch_ ? 1 : lines;
    const auto segment = [&](int n) {
      return Segment<Unit>{const_cast<std::byte*>(memory) + n * line_step_, count, n * line_place_,
                           pattern_};
    };
    move_pieces<uint4, Unit, fills_tile>(tile, segments * words_.size, [&](int n) {
      const int line = words_.quotient(n);
      return segment(line).word(n - line * words_.size);
    });
    const std::uintptr_t low_bits = reinterpret_cast<std::uintptr_t>(memory) |
                                    (count * sizeof(Unit)) | (segments > 1 ? line_step_ : 0);
    if (words_.size > 0 && low_bits % sector_bytes == 0) return;
    move_pieces<Unit, Unit, fills_tile>(tile, segments * units_.size, [&](int n) {
      const int line = units_.quotient(n);
      n -= line * units_.size;
      return words_.size > 0 ? segment(line).ragged_unit(n) : segment(line).unit(n, step_);
    });
  }

 private:
  std::int64_t step_ = 0, line_step_ = 0;
  int line_place_ = 0;
  bool touch_ = false;
  Pattern pattern_;
  Divisor words_, units_;  ///< The most that a segment has of each.
};

}  // namespace kj::copy

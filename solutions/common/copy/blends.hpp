// The innermost loop of a weave, and the table that drives it.
#pragma once

#include <array>
#include <vector>

#include "common/copy/kernels.hpp"

namespace kj::copy {

inline constexpr std::int64_t blend_bytes = 32;
/// What one load brings to a shuffle.
inline constexpr std::int64_t window_bytes = 16;
inline constexpr int most_shuffles = 5;

/// An address in the first period, and how far it moves with each period.
template <class Byte>
struct Moving {
  Byte* first = nullptr;
  std::int64_t step = 0;

  [[nodiscard]] Byte* in(std::int64_t period) const { return first + period * step; }
};

/// One period of a weave. A line is made of blends, and a blend of loads.
struct Pattern {
  struct Line {
    Moving<std::byte> to;  ///< Aligned.
    Moving<const std::byte> prefetched;
  };
  /// Set where a load replaces what the loads before it gave. For a shuffle, each byte's place in
  /// its half's window, or else 0x80.
  struct alignas(blend_bytes) Mask {
    std::array<std::uint8_t, blend_bytes> bytes;
  };

  /// Unless 0, a blend is the union of so many shuffles, because it touches more than 4 runs. Each
  /// shuffle has a mask, and a load for each half.
  int shuffles = 0;
  int loads_per_blend = 2;  ///< 2 or 4, where there are no shuffles.
  bool share_step = true;   ///< Whether all loads move alike.
  std::vector<Line> lines;
  std::vector<Moving<const std::byte>> loads;
  std::vector<Mask> masks;  ///< For each shuffle, or each load but the first of its blend.
};

/// Writes the periods from `begin` up to `end` with streaming stores.
void stream_blends(const Pattern& pattern, std::int64_t begin, std::int64_t end);

}  // namespace kj::copy

// Which kernel serves each gradient, and how its sums are cut up to fill the GPU. None of this
// depends on the tensors' addresses.
#pragma once

#include <bit>
#include <optional>

#include "narrow.cuh"
#include "wide.cuh"

namespace cdist {

using kj::cuda::ceil_div;

enum class Strategy : std::uint8_t { direct, wide, narrow };

struct SidePlan {
  Strategy strategy = Strategy::direct;
  Index parts = 1;
  Index scratch = 0;  ///< Elements.
  WidePlan wide{};
};

struct Plan {
  std::array<SidePlan, 2> sides;
  int by_row = 0;  ///< For the narrow kernel, which serves both sides: the one that it goes down.
  Index rows_per_part = 0;
};

struct Room {
  Index blocks;   ///< Enough to keep the GPU busy.
  Index scratch;  ///< The most elements for each side.
};

template <class T>
Index scratch_for(const Side<T>& side, Index parts, bool is_wanted) {
  return is_wanted && parts > 1 ? parts * side.count() : 0;
}

/// The least shift for which 1 << shift threads, with `each` apiece, cover `size` or `most`.
inline int shift_to_cover(Index size, Index each, Index most) {
  return std::bit_width(static_cast<std::uint64_t>(ceil_div(std::min(size, most), each) - 1));
}

template <class T>
SidePlan plan_side(const Side<T>& side, const Room& room) {
  // Sums this short do not repay staging and barriers.
  if (side.others <= 8 || (side.others <= 64 && side.rows * side.m * side.others < 2048)) return {};

  WidePlan wide{};
  // Where the last of the widest tiles would be more than half empty, narrower ones waste less.
  const bool fills_widest = (side.m - 1) % (4 * most_column_quads) >= 2 * most_column_quads;
  wide.column_shift = shift_to_cover(side.m, 4, most_column_quads * (fills_widest ? 4 : 2));
  const int most_rows =
      std::min(most_tile_rows<T>, thread_rows<T> * wide_threads >> wide.column_shift);
  wide.row_shift = shift_to_cover(side.rows, thread_rows<T>, most_rows);
  // No more slices than a panel has groups of points.
  wide.column_shift = std::max(wide.column_shift, 5 - wide.row_shift);
  wide.row_tiles = ceil_div(side.rows, Index{thread_rows<T>} << wide.row_shift);
  wide.column_tiles = ceil_div(side.m, Index{4} << wide.column_shift);

  const Index tiles = side.batches.count * wide.row_tiles * wide.column_tiles;
  const Index panels = ceil_div(side.others, panel_depth);
  const Index most_parts = std::min({room.blocks / tiles, panels / 2, room.scratch / side.count()});
  wide.others_per_part = ceil_div(panels, std::max<Index>(most_parts, 1)) * panel_depth;
  const Index parts = ceil_div(side.others, wide.others_per_part);
  wide.tasks = tiles * parts;
  return {Strategy::wide, parts, scratch_for(side, parts, true), wide};
}

template <class T>
std::optional<Plan> plan_narrow(const std::array<Side<T>, 2>& sides, int wanted, const Room& room) {
  constexpr Index least_width = 48;
  const Side<T>& first = sides[0];
  if (first.m > 4 || std::max(first.rows, first.others) < least_width) return std::nullopt;

  // Lanes follow memory, unless that would leave most of them idle.
  Plan plan;
  plan.by_row =
      (first.norm == Norm::one ? first.first.grad : first.first.dist).is_row_major() ? 0 : 1;
  if (sides[plan.by_row].others < least_width) plan.by_row = 1 - plan.by_row;
  const Side<T>& by_row = sides[plan.by_row];
  const Index strips = ceil_div(by_row.others, strip_width);
  // Each part reads the strip's points again, and may leave sums for them that are read back. That
  // must cost little beside reading its rows.
  const Index fewest_rows = 1 - plan.by_row < wanted ? 128 : 64;
  const Index most_parts =
      std::min(room.blocks / (strips * first.batches.count), by_row.rows / fewest_rows);
  const Index rounds = ceil_div(by_row.rows, round_rows<T>);
  plan.rows_per_part = ceil_div(rounds, std::max<Index>(most_parts, 1)) * round_rows<T>;
  for (int n = 0; n < 2; ++n) {
    const Index parts = n == plan.by_row ? strips : ceil_div(by_row.rows, plan.rows_per_part);
    plan.sides[n] = {Strategy::narrow, parts, scratch_for(sides[n], parts, n < wanted)};
    if (plan.sides[n].scratch > room.scratch) return std::nullopt;
  }
  return plan;
}

/// The first `wanted` sides have an output.
template <class T>
Plan plan_for(const std::array<Side<T>, 2>& sides, int wanted, const Room& room) {
  if (const std::optional<Plan> narrow = plan_narrow(sides, wanted, room)) return *narrow;
  Plan plan;
  for (int n = 0; n < wanted; ++n) plan.sides[n] = plan_side(sides[n], room);
  return plan;
}

}  // namespace cdist

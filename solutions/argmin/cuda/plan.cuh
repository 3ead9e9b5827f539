// The input as lines to scan, and how the threads of a launch share them.
#pragma once

#include <algorithm>
#include <bit>

#include "best.cuh"
#include "common/cuda/walk.cuh"
#include "packet.cuh"

namespace argmin {

/// An axis has two steps: through the input, and through the output. Where all elements are
/// reduced, the second is through the flat index instead.
using Axis = kj::cuda::Axis<2>;

struct Lines {
  bool whole;  ///< All lines have one result.
  Index element_bytes;
  Axis along;
  kj::cuda::Axes<2> across;  ///< In the order of memory.
};

/// Removes the first axis, lengthened by those that continue it.
inline Axis take_run(kj::cuda::Axes<2>& axes) {
  if (axes.empty()) return {1, {0, 0}};
  Axis run{1, axes.front().step};
  while (!axes.empty() && axes.front().step[0] == run.step[0] * run.size &&
         axes.front().step[1] == run.step[1] * run.size) {
    run.size *= axes.front().size;
    axes.erase(axes.begin());
  }
  return run;
}

inline Lines lines_of(const kj::Call& call) {
  const kj::Tensor x = call.input(0);
  Lines lines{.whole = !call.has("dim"),
              .element_bytes = kj::element_bytes(x.dtype),
              .along = {1, {0, 1}},
              .across = {}};
  const std::size_t dim = lines.whole ? x.rank() : kj::wrap_dim(call.integer("dim"), x.rank());
  Index place = 1;
  for (std::size_t d = x.rank(); d-- > 0;) {
    // Of the copies that a stride of 0 makes along a reduced dimension, the first wins.
    const Index size = (lines.whole || d == dim) && x.strides[d] == 0 ? 1 : x.shape[d];
    if (d == dim) {
      if (size != 1) lines.along = {size, {x.strides[d], 1}};
    } else {
      if (size != 1) lines.across.push_back({size, {x.strides[d], place}});
      place *= x.shape[d];
    }
  }
  std::ranges::stable_sort(lines.across, {}, [](const Axis& axis) {
    return std::pair(axis.step[0] == 0, axis.step[0]);
  });
  if (lines.whole) lines.along = take_run(lines.across);
  return lines;
}

/// Whether neighbouring lines lie closer than a line's own elements.
inline bool are_columns(const Lines& lines) {
  if (lines.whole || lines.across.empty()) return false;
  const Index gap = lines.across.front().step[0];
  return gap != 0 && gap < lines.along.step[0];
}

/// How many columns lie side by side.
inline Index neighbours(Lines lines) { return take_run(lines.across).size; }

/// Whether the columns of an aligned input divide into aligned packets of `width` elements.
inline bool columns_pack(Lines lines, Index width) {
  const Axis run = take_run(lines.across);
  const auto keeps_alignment = [&](const Axis& axis) { return axis.step[0] % width == 0; };
  return run.step[0] == 1 && run.size % width == 0 && keeps_alignment(lines.along) &&
         std::ranges::all_of(lines.across, keeps_alignment);
}

/// A task is one part of one line, or of one packet of columns. `lanes` threads share it.
struct Split {
  int lanes = 1;
  Index parts = 1;
  Index part_length = 1;
  Index blocks = 0;
};

/// Positions within a part of a row fit an int, with room to step past its end. Those of a column
/// fit 16 bits.
inline constexpr Index longest_row_part = Index{1} << 30;
inline constexpr Index longest_column_part = Index{1} << 16;

/// The least power of two that reaches `wanted`, but at most `most`.
inline int lanes_for(Index wanted, int most) {
  return static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::min<Index>(wanted, most))));
}

/// A part's candidate is written and read again, which must cost little beside reading the part.
inline Index most_parts(const Lines& lines) {
  constexpr Index shortest_part_bytes = 512;
  return std::max<Index>(lines.along.size * lines.element_bytes / shortest_part_bytes, 1);
}

/// Cuts `count` lines into parts until they fill the GPU's `resident` blocks, as long as each
/// thread keeps several rounds of loads. One load covers `per_load` elements of a line.
inline Split cut(const Lines& lines, Index count, Index per_load, int lanes, Index resident,
                 Index longest_part) {
  const Index length = lines.along.size;
  const Index groups = ceil_div(count, block_threads / lanes);
  const Index round = lanes * per_load * loads_in_flight;
  const Index wanted =
      std::max(std::min({resident / groups, length / (2 * round), most_parts(lines)}),
               ceil_div(length, longest_part));
  const Index part_length = ceil_div(ceil_div(length, wanted), round) * round;
  const Index parts = ceil_div(length, part_length);
  return {lanes, parts, part_length, std::min(groups * parts, 4 * resident)};
}

/// A short row gets only the lanes that it can keep busy, but enough to read a sector at once. A
/// long one gets a warp, or a block if warps would not fill the GPU.
inline Split split_rows(const Lines& lines, Index count, Index width, Index resident) {
  const bool few = count * warp_threads < resident * block_threads / 2;
  const Index loads = ceil_div(lines.along.size, width);
  const Index wanted = std::max(ceil_div(loads, loads_in_flight), std::min<Index>(loads, 2));
  const int lanes = lanes_for(wanted, few ? block_threads : warp_threads);
  Split split = cut(lines, count, width, lanes, resident, longest_row_part);
  if (lines.whole) split.blocks = std::min(split.blocks, resident);
  return split;
}

/// A warp lies across as many neighbours as there are, and the rest of the block goes down them.
/// Blocks that would be too few for the GPU grow narrower.
inline Split split_columns(const Lines& lines, Index count, Index width, Index resident) {
  constexpr Index narrowest_bytes = 64;
  const int side_by_side = lanes_for(neighbours(lines) / width, warp_threads);
  int lanes =
      lanes_for(ceil_div(lines.along.size, 8 * loads_in_flight), block_threads / side_by_side);
  while (block_threads / lanes * width * lines.element_bytes > narrowest_bytes &&
         lanes * 8 * loads_in_flight < lines.along.size &&
         ceil_div(count / width, block_threads / lanes) * most_parts(lines) < resident / 2) {
    lanes *= 2;
  }
  return cut(lines, count / width, 1, lanes, resident, longest_column_part);
}

/// The argument of a first-stage kernel.
template <class Bits>
struct Scan {
  const Bits* x;
  Order<Bits> order;
  bool whole;
  Axis along;
  kj::cuda::Walk<2> across;
  Split split;
  Results<Key<Bits>> results;
};

}  // namespace argmin

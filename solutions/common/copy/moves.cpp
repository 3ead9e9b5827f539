// Chooses the kernel, the loops and the strips for each copy of a step.
#include <algorithm>
#include <optional>

#include "common/copy/plan.hpp"

namespace kj::copy {
namespace {

using Index = std::int64_t;

// Between strips, the engine serves memory: often enough that it never falls idle.
constexpr Index strip_bytes = 2048;
constexpr Index transposed_strip_bytes = 1024;

Block block_of(Index run_bytes, const Axis& rows, const Axis& columns) {
  return {run_bytes, rows.size, rows.from, rows.to, columns.size, columns.from, columns.to};
}

std::optional<Move> transposing_move(Nest nest, Index element) {
  const auto rows = std::ranges::find(nest.axes, element, &Axis::from);
  if (nest.run_bytes != element || rows == nest.axes.end() || nest.axes[0].to != element) return {};
  Move move;
  move.block = block_of(element, *rows, nest.axes[0]);
  move.kernel = transposing_kernel(move.block);
  if (move.kernel == nullptr) return {};
  const Index line = line_bytes / element;
  const auto strip_along = [&](Index across) {
    return std::max<Index>(transposed_strip_bytes / (across * line_bytes), 1) * line;
  };
  move.strip_columns = strip_along(std::min(line, move.block.rows));
  move.strip_rows = strip_along(std::min(move.strip_columns, move.block.columns));
  nest.axes.erase(rows);
  move.outer.assign(nest.axes.begin() + 1, nest.axes.end());
  return move;
}

// Removes the innermost loop that is long enough to hide its own cost, or else the longest.
Axis take_loop(std::vector<Axis>& axes) {
  if (axes.empty()) return {};
  const auto best = std::ranges::max_element(
      axes, {}, [](const Axis& axis) { return std::min<Index>(axis.size, 8); });
  const Axis axis = *best;
  axes.erase(best);
  return axis;
}

Move run_move(Nest nest, Index spare_bytes, bool is_streaming) {
  Move move;
  const Axis columns = take_loop(nest.axes);
  move.block = block_of(nest.run_bytes, take_loop(nest.axes), columns);
  move.kernel = is_streaming ? stream_runs : run_kernel(move.block, spare_bytes);
  move.strip_columns =
      is_streaming ? columns.size : std::max<Index>(strip_bytes / nest.run_bytes, 1);
  move.strip_rows = std::max<Index>(move.strip_columns / columns.size, 1);
  move.outer = std::move(nest.axes);
  return move;
}

Move between(const Region& from, const Region& to, Move move) {
  move.from = {from.tensor, from.offset};
  move.to = {to.tensor, to.offset};
  return move;
}

}  // namespace

std::vector<Move> moves_of(const Partition& piece, bool is_streaming) {
  std::vector<Move> moves;
  const Index whole_run_bytes = run_bytes_of(piece.whole, piece.element_bytes);
  const Index stride = piece.whole.strides[piece.dim];
  Index later_bytes = piece.whole.shape[piece.dim] * stride;
  const bool parts_adjoin = piece.direction == Direction::gather && later_bytes <= whole_run_bytes;
  for (const auto& [from, to] : piece.copies()) {
    const Nest nest = merge_dims(from, to, piece.element_bytes);
    const Index own_bytes = to.shape[piece.dim] * stride;
    later_bytes -= own_bytes;
    // What follows a run is spare if it belongs to the parts that are yet to be moved.
    const Index spare_bytes = parts_adjoin && nest.run_bytes == own_bytes ? later_bytes : 0;
    const std::optional<Move> transpose = transposing_move(nest, piece.element_bytes);
    moves.push_back(
        between(from, to, transpose ? *transpose : run_move(nest, spare_bytes, is_streaming)));
  }
  return moves;
}

std::vector<Move> moves_through(const Region& planes, Partition piece) {
  const bool is_gather = piece.direction == Direction::gather;
  const Region pixels = std::exchange(piece.whole, planes);
  const Region& from = is_gather ? planes : pixels;
  const Region& to = is_gather ? pixels : planes;
  const std::optional<Move> transpose =
      transposing_move(merge_dims(from, to, piece.element_bytes), piece.element_bytes);
  if (!transpose) return {};
  std::vector<Move> moves = moves_of(piece, false);
  moves.insert(is_gather ? moves.end() : moves.begin(), between(from, to, *transpose));
  return moves;
}

}  // namespace kj::copy

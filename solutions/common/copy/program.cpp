// Writes the program of one tile: what to prefetch, where to stage, and what to stream out.
#include <algorithm>

#include "common/copy/plan.hpp"

namespace kj::copy {
namespace {

using Index = std::int64_t;

constexpr std::size_t runs_side_by_side = 4;
// Shorter runs of an output have too few whole lines for streaming stores.
constexpr Index least_staged_run_bytes = 2 * line_bytes;

// Adds a list of the lines of each run of `input`, bridging gaps shorter than a line.
void add_runs(std::vector<std::vector<Hint>>& runs, const Region& input, Index element_bytes) {
  Index bytes = element_bytes;
  std::vector<Axis> axes;
  for (const std::size_t d : memory_order(input)) {
    if (axes.empty() && input.strides[d] < bytes + line_bytes) {
      bytes += (input.shape[d] - 1) * input.strides[d];
    } else {
      axes.push_back({input.shape[d], input.strides[d], 0});
    }
  }
  if (bytes < line_bytes) return;
  Odometer starts(axes);
  do {
    std::vector<Hint>& lines = runs.emplace_back();
    for (Index offset = 0; offset < bytes + line_bytes - 1; offset += line_bytes) {
      lines.push_back({static_cast<std::uint8_t>(input.tensor),
                       static_cast<std::uint64_t>(starts.from() + std::min(offset, bytes - 1))});
    }
  } while (starts.advance());
}

// A few runs are read side by side, so that each goes at a pace that the hardware can lead.
std::vector<Hint> reads_of(const Partition& tile) {
  std::vector<std::vector<Hint>> runs;
  for (const Region& input : tile.inputs()) add_runs(runs, input, tile.element_bytes);
  std::vector<Hint> reads;
  for (std::size_t first = 0; first < runs.size(); first += runs_side_by_side) {
    const auto group =
        std::span(runs).subspan(first, std::min(runs_side_by_side, runs.size() - first));
    const std::size_t longest =
        std::ranges::max_element(group, {}, &std::vector<Hint>::size)->size();
    for (std::size_t line = 0; line < longest; ++line) {
      for (const std::vector<Hint>& lines : group) {
        if (line < lines.size()) reads.push_back(lines[line]);
      }
    }
  }
  return reads;
}

// Takes room for `shape` from the stage, laid out in `order`, with a free line before each run of
// `run_bytes`. That also keeps runs of a power of two from falling in the same few cache sets.
Region reserve(Index& stage_bytes, const Shape& shape, std::span<const std::size_t> order,
               Index element_bytes, Index run_bytes) {
  Region room{in_stage, stage_bytes + line_bytes, shape, Shape(shape.size())};
  Index bytes = element_bytes;
  for (const std::size_t d : order) {
    room.strides[d] = bytes;
    bytes *= shape[d];
    if (bytes == run_bytes) bytes += line_bytes;
  }
  stage_bytes = room.offset + (bytes + line_bytes - 1) / line_bytes * line_bytes;
  return room;
}

// Gives `output` a place in the stage, if that is worth it, and returns where to move its elements.
Region stage(const Region& output, Index element_bytes, Program& program, Index& stage_bytes) {
  const Index run_bytes = run_bytes_of(output, element_bytes);
  if (run_bytes < least_staged_run_bytes) return output;
  Region staged =
      reserve(stage_bytes, output.shape, memory_order(output), element_bytes, run_bytes);
  const Nest nest = merge_dims(staged, output, element_bytes);
  Odometer runs(nest.axes);
  do {
    program.steps.back().writes.push_back({program.writes++,
                                           staged.offset + runs.from(),
                                           {output.tensor, output.offset + runs.to()},
                                           nest.run_bytes});
  } while (runs.advance());
  return staged;
}

// Parts of one small element per pixel would move an element at a time. Collected as planes in the
// stage, they are one transpose away from the whole.
std::vector<Move> planar_moves(const Partition& piece, Index& stage_bytes) {
  const Region& whole = piece.whole;
  const Index element = piece.element_bytes;
  const Index count = std::ssize(piece.parts);
  if (count == 1 || whole.shape[piece.dim] != count || element > 4) return {};
  if (whole.strides[piece.dim] != element) return {};
  std::vector<std::size_t> order = memory_order(piece.outputs()[0]);
  std::erase(order, piece.dim);
  order.push_back(piece.dim);
  const Index plane_bytes = element_count(whole.shape) / count * element;
  return moves_through(reserve(stage_bytes, whole.shape, order, element, plane_bytes), piece);
}

void add_step(Program& program, Partition piece, bool is_streaming) {
  Step& step = program.steps.emplace_back();
  Index stage_bytes = 0;
  if (is_streaming) {
    const bool is_gather = piece.direction == Direction::gather;
    for (Region& output : is_gather ? std::span(&piece.whole, 1) : std::span(piece.parts)) {
      output = stage(output, piece.element_bytes, program, stage_bytes);
    }
  }
  step.moves = planar_moves(piece, stage_bytes);
  if (step.moves.empty()) step.moves = moves_of(piece, false);
  program.stage_bytes = std::max(program.stage_bytes, stage_bytes);
}

// `order` holds the dimensions that are still to be cut, the fastest first.
void add_steps(Program& program, const Partition& piece, const Shape& extents,
               std::span<const std::size_t> order, bool is_streaming) {
  if (order.empty()) return add_step(program, piece, is_streaming);
  const std::size_t d = order.back();
  const Index size = piece.whole.shape[d];
  for (Index start = 0; start < size; start += extents[d]) {
    add_steps(
        program,
        extents[d] >= size ? piece : piece.slice(d, start, std::min(extents[d], size - start)),
        extents, order.first(order.size() - 1), is_streaming);
  }
}

}  // namespace

Program make_program(const Partition& tile, const Shape& step_extents, bool is_streaming) {
  Program program;
  if (shortest_run_bytes(tile) >= long_run_bytes) {
    program.steps.push_back({moves_of(tile, is_streaming), {}});
  } else {
    program.reads = reads_of(tile);
    add_steps(program, tile, step_extents, memory_order(tile.outputs()[0]), is_streaming);
  }
  return program;
}

}  // namespace kj::copy

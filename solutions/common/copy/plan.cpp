// Bundles the parts, chooses the shape of their tiles, and deals the tiles into tasks.
#include "common/copy/plan.hpp"

#include <algorithm>
#include <bit>

#include "common/streaming.hpp"

namespace kj::copy {
namespace {

using Index = std::int64_t;

constexpr Index least_bytes_per_thread = 48 << 10;
constexpr Index last_task_bytes = 256 << 10;

// What a tile or a step aims for. Where the runs would make it too large, they are shortened.
struct Goal {
  Index input_run_bytes, output_run_bytes;
  Index least_bytes, most_bytes;
};
// Memory is near its full speed on runs this long. Two tiles share the second-level cache.
constexpr Goal tile_goal{2048, 2048, 8 << 10, 96 << 10};
// A step reads whole lines from that cache, and two stages share the first-level one.
constexpr Goal step_goal{line_bytes, 2048, 8 << 10, 16 << 10};

// Each dimension with a short last tile doubles the number of programs.
constexpr int most_ragged_dims = 3;

Index divide_up(Index dividend, Index divisor) { return (dividend + divisor - 1) / divisor; }

// Raises `extents` until the tile covers `bytes` of `region` in its memory order.
void grow(Shape& extents, const Region& region, Index element_bytes, Index bytes) {
  Index covered = element_bytes;
  for (const std::size_t d : memory_order(region)) {
    const auto wanted = static_cast<Index>(std::bit_ceil<std::uint64_t>(divide_up(bytes, covered)));
    const bool takes_all = region.shape[d] < wanted + wanted / 2;
    extents[d] = std::max(extents[d], takes_all ? region.shape[d] : wanted);
    if (!takes_all) return;
    covered *= region.shape[d];
  }
}

// How many of its runs in the whole a step must take to use the part's own cache lines fully.
Index runs_per_line(const Region& part, const Partition& all) {
  Shape extents(part.shape.size(), 1);
  grow(extents, part, all.element_bytes, line_bytes);
  Index runs = 1;
  for (std::size_t d = 0; d < extents.size(); ++d) {
    if (all.whole.strides[d] > all.whole.strides[all.dim]) runs *= extents[d];
  }
  return runs;
}

// A part with long runs in the whole stands alone. Neighbours with short ones go together, as far
// as a step can then still take whole lines of each.
std::vector<Partition> bundles_of(const Partition& all) {
  std::vector<Partition> bundles;
  const Index step = std::max(all.whole.strides[all.dim], all.element_bytes);
  Index start = 0;
  Index bundled_bytes = 0;
  Index bundled_runs = 1;
  for (const Region& part : all.parts) {
    const Index size = part.shape[all.dim];
    const Index run_bytes = size * step < long_run_bytes ? size * step : step_goal.most_bytes;
    const Index runs = runs_per_line(part, all);
    bundled_bytes += run_bytes;
    bundled_runs = std::max(bundled_runs, runs);
    if (bundles.empty() || bundled_bytes * bundled_runs > step_goal.most_bytes ||
        bundles.back().parts.size() == most_bundled) {
      bundles.push_back(
          {all.direction, all.element_bytes, all.dim, all.whole.slice(all.dim, start, 0), {}});
      bundled_bytes = run_bytes;
      bundled_runs = runs;
    }
    bundles.back().parts.push_back(part);
    bundles.back().whole.shape[all.dim] += size;
    start += size;
  }
  return bundles;
}

bool is_acceptable(const Partition& bundle, const Shape& extents, const Goal& goal) {
  int ragged = 0;
  for (std::size_t d = 0; d < extents.size(); ++d) {
    if (bundle.whole.shape[d] % extents[d] != 0) ++ragged;
  }
  return element_count(extents) * bundle.element_bytes <= goal.most_bytes &&
         ragged <= most_ragged_dims;
}

// The box with the longest runs that `goal` allows. Bundled parts are never cut along their dim.
Shape with_longest_runs(const Partition& bundle, const Goal& goal) {
  const Index element = bundle.element_bytes;
  Shape smallest(bundle.whole.shape.size(), 1);
  if (bundle.parts.size() > 1) smallest[bundle.dim] = bundle.whole.shape[bundle.dim];
  for (Index bytes = goal.output_run_bytes; bytes > element; bytes /= 2) {
    Shape extents = smallest;
    for (const Region& output : bundle.outputs()) grow(extents, output, element, bytes);
    for (const Region& input : bundle.inputs()) {
      grow(extents, input, element, std::min(goal.input_run_bytes, bytes));
    }
    if (is_acceptable(bundle, extents, goal)) return extents;
  }
  return smallest;
}

Shape extents_for(const Partition& bundle, const Goal& goal) {
  const Index element = bundle.element_bytes;
  Shape extents = with_longest_runs(bundle, goal);
  for (Index bytes = 2 * element; bytes <= goal.least_bytes; bytes *= 2) {
    if (element_count(extents) * element >= goal.least_bytes) break;
    Shape larger = extents;
    grow(larger, bundle.outputs()[0], element, bytes);
    if (is_acceptable(bundle, larger, goal)) extents = larger;
  }
  return extents;
}

Shape tile_extents(const Partition& bundle, Index task_bytes) {
  if (bundle.parts.size() > 1 || shortest_run_bytes(bundle) < long_run_bytes) {
    return extents_for(bundle, tile_goal);
  }
  Shape extents(bundle.whole.shape.size(), 1);
  grow(extents, bundle.outputs()[0], bundle.element_bytes, task_bytes / 2);
  return extents;
}

Program program_for(Partition tile, const Shape& extents, bool is_streaming) {
  for (std::size_t d = 0; d < extents.size(); ++d) {
    if (extents[d] < tile.whole.shape[d]) tile = tile.slice(d, 0, extents[d]);
  }
  tile.whole.tensor = 0;
  tile.whole.offset = 0;
  int number = 0;
  for (Region& part : tile.parts) {
    part.tensor = ++number;
    part.offset = 0;
  }
  return make_program(tile, extents_for(tile, step_goal), is_streaming);
}

Bundle cut_into_tiles(const Partition& parts, const Shape& extents, bool is_streaming) {
  Bundle bundle{{parts.whole}, {}, {}};
  bundle.regions.insert(bundle.regions.end(), parts.parts.begin(), parts.parts.end());
  std::vector<Shape> shapes{extents};
  for (const std::size_t d : memory_order(parts.outputs()[0])) {
    const Index size = parts.whole.shape[d];
    if (extents[d] == size) continue;
    const Index edge = size % extents[d];
    const std::size_t edge_bit = edge == 0 ? 0 : shapes.size();
    bundle.cuts.push_back({d, extents[d], divide_up(size, extents[d]), edge_bit});
    for (std::size_t i = 0; i < edge_bit; ++i) {
      shapes.push_back(shapes[i]);
      shapes.back()[d] = edge;
    }
  }
  for (const Shape& shape : shapes) {
    bundle.programs.push_back(program_for(parts, shape, is_streaming));
  }
  return bundle;
}

}  // namespace

Plan make_plan(const Partition& partition, int most_threads) {
  Plan plan;
  if (partition.parts.empty()) return plan;
  const Index bytes = element_count(partition.whole.shape) * partition.element_bytes;
  plan.threads =
      static_cast<int>(std::clamp<Index>(bytes / least_bytes_per_thread, 1, most_threads));
  const Index task_bytes =
      std::clamp(bytes / (Index{8} * plan.threads), 4 * long_run_bytes, last_task_bytes);

  Index bytes_left = bytes;
  for (const Partition& parts : bundles_of(partition)) {
    const Shape extents = tile_extents(parts, task_bytes);
    const Bundle& bundle =
        plan.bundles.emplace_back(cut_into_tiles(parts, extents, bytes >= least_streamed_bytes));
    Index tiles = 1;
    for (const Cut& cut : bundle.cuts) tiles *= cut.tiles;
    const Index tile_bytes =
        divide_up(element_count(parts.whole.shape) * parts.element_bytes, tiles);
    // Long tasks keep the threads out of each other's pages, and short ones let them end together.
    for (Index begin = 0; begin < tiles; begin = plan.tasks.back().end) {
      const Index wanted = std::max(task_bytes, bytes_left / (Index{4} * plan.threads));
      const Index count = std::min(divide_up(wanted, tile_bytes), tiles - begin);
      plan.tasks.push_back({plan.bundles.size() - 1, begin, begin + count});
      bytes_left -= count * tile_bytes;
    }
    for (const Program& program : bundle.programs) {
      plan.stage_bytes = std::max(plan.stage_bytes, program.stage_bytes);
      plan.most_writes = std::max(plan.most_writes, program.writes);
    }
  }
  return plan;
}

}  // namespace kj::copy

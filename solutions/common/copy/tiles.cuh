// Copies between different layouts, or different alignments, through a tile in shared memory. A
// block reads it along the source's innermost axis and writes it along the destination's. A tile
// that is narrow one way is longer the other way.
#pragma once

#include <optional>

#include "common/copy/staging.cuh"

namespace kj::copy {

/// An axis of the tiles.
struct Edge {
  std::int64_t size = 1;
  int length = 1;  ///< Of a full tile.

  __device__ int length_at(std::int64_t turn) const {
    return static_cast<int>(min(size - turn * length, std::int64_t{length}));
  }
};

/// A job's first two loops count tiles along `inner`, the destination's innermost axis, and
/// `outer`.
struct Tiles {
  Edge inner, outer;
  bool transposes = false;  ///< Whether the source is read along `outer`.
  Lines source, destination;
};

template <class Element>
__global__ void __launch_bounds__(block_threads, resident_blocks)
    copy_tiles(const __grid_constant__ JobTable<Tiles> table, std::int64_t first_task) {
  __shared__ uint4 tile[tile_bytes / sizeof(uint4)];
  Task<Tiles> task = table.find(first_task + blockIdx.x);
  const Tiles& shape = task.job.shape;
  const auto enter = [&](int l) {
    const Loop& loop = table.loops[l];
    const std::int64_t turn = loop.take_turn(task.number);
    task.ends.from += turn * loop.from;
    task.ends.to += turn * loop.to;
    return turn;
  };
  const int inner = shape.inner.length_at(enter(task.job.first_loop));
  const int outer = shape.outer.length_at(enter(task.job.first_loop + 1));
#pragma unroll 1
  for (int l = task.job.first_loop + 2; l < task.job.end_loop; ++l) enter(l);

  shape.source.move<Element, true>(tile, task.ends.from, shape.transposes ? outer : inner,
                                   shape.transposes ? inner : outer);
  __syncthreads();
  shape.destination.move<Element, false>(tile, task.ends.to, inner, outer);
}

/// The tiles' inner and outer axes, and then the others. Nothing if tiles would be nearly empty, or
/// if both sides can be followed in whole words without them.
inline std::optional<std::vector<Axis>> tile_axes(const PartCopy& copy,
                                                  std::int64_t element_bytes) {
  constexpr std::int64_t fewest_elements = 128;
  std::vector<Axis> axes = copy.nest.axes;
  if (copy.nest.run_bytes > element_bytes) {
    if (copy.nest.run_bytes < ragged_bytes || copy.alignment() >= widest_word) return std::nullopt;
    axes.insert(axes.begin(), {copy.nest.run_bytes / element_bytes, element_bytes, element_bytes});
    if (axes.size() == 1) axes.emplace_back();
  } else {
    auto read = axes.begin();
    for (auto axis = axes.begin(); axis != axes.end(); ++axis) {
      if (axis->from > 0 && axis->from < read->from) read = axis;
    }
    if (read == axes.begin()) return std::nullopt;
    std::rotate(axes.begin() + 1, read, read + 1);
  }
  if (axes[0].size * axes[1].size < fewest_elements) return std::nullopt;
  return axes;
}

inline Recipe<Tiles> tiles_recipe(const PartCopy& copy, std::int64_t element_bytes) {
  std::vector<Axis> axes = *tile_axes(copy, element_bytes);
  const bool transposes = copy.nest.run_bytes == element_bytes;
  const std::int64_t room = tile_bytes / element_bytes;
  const std::int64_t per_sector = sector_bytes / element_bytes;

  // The minor axis lies along shared memory. Taken whole, its lines may touch.
  const int minor = transposes && axes[1].size < axes[0].size ? 1 : 0;
  const std::int64_t square = std::int64_t{1} << std::bit_width(std::uint64_t(room)) / 2;
  const std::int64_t cut = transposes ? square : room;
  const std::int64_t width =
      axes[minor].size <= std::min(cut * 3 / 2, room) ? axes[minor].size : cut;
  std::int64_t height = room / width;
  if (height > per_sector) height -= height % per_sector;
  height = std::min(height, axes[1 - minor].size);

  const auto extent = [&](int n, std::int64_t Axis::* step) {
    return Extent{static_cast<int>(n == minor ? width : height), axes[n].*step,
                  static_cast<int>(n == minor ? 1 : width)};
  };
  const auto lines = [&](int along, std::int64_t Axis::* step) {
    const Extent line = extent(along, step);
    return Lines(line, extent(1 - along, step), element_bytes, line.length == axes[along].size);
  };
  const Tiles shape{.inner = {axes[0].size, extent(0, &Axis::to).length},
                    .outer = {axes[1].size, extent(1, &Axis::to).length},
                    .transposes = transposes,
                    .source = lines(transposes ? 1 : 0, &Axis::from),
                    .destination = lines(0, &Axis::to)};
  for (int n = 0; n < 2; ++n) {
    const int length = (n == 0 ? shape.inner : shape.outer).length;
    axes[n] = {cuda::ceil_div(axes[n].size, length), axes[n].from * length, axes[n].to * length};
  }
  std::int64_t tasks = 1;
  for (const Axis& axis : axes) tasks *= axis.size;
  return {shape, axes, tasks};
}

}  // namespace kj::copy

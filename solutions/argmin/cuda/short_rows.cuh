// Short rows that follow one another in memory. Read row by row, they would share sectors and leave
// few loads in flight. So a block copies a tile of them to shared memory, and scans them there.
#pragma once

#include <optional>

#include "rows.cuh"

namespace argmin {

struct RowTiles {
  int pitch;  ///< From one row to the next.
  int rows;   ///< In a full tile.
  int lanes;  ///< For each row.
  bool packs;
};

inline constexpr int tile_bytes = block_threads * loads_in_flight * packet_bytes;

/// Nothing for other lines, nor for rows that already lie in whole cache lines.
inline std::optional<RowTiles> row_tiles(const Lines& lines, bool is_aligned) {
  constexpr Index longest_bytes = 2048;
  constexpr Index cache_line_bytes = 128;
  if (lines.whole || lines.along.step[0] != 1 || lines.across.empty()) return std::nullopt;
  const Index pitch = lines.across.front().step[0];
  Index next = pitch;
  for (const Axis& axis : lines.across) {
    if (axis.step[0] != next) return std::nullopt;
    next *= axis.size;
  }
  const Index bytes = pitch * lines.element_bytes;
  const Index gap = bytes - lines.along.size * lines.element_bytes;
  if (gap < 0 || gap >= sector_bytes || bytes > longest_bytes) return std::nullopt;
  if (is_aligned && gap == 0 && bytes % cache_line_bytes == 0) return std::nullopt;

  // The tiles then divide the output, and if possible the input, into whole sectors.
  auto rows = static_cast<int>(tile_bytes / bytes);
  rows -= rows % (rows < sector_bytes ? 4 : sector_bytes);
  const unsigned lanes = std::bit_floor(static_cast<unsigned>(std::max(block_threads / rows, 1)));
  return RowTiles{static_cast<int>(pitch), rows, static_cast<int>(lanes),
                  bytes >= cache_line_bytes || bytes % packet_bytes == 0};
}

/// Returns the copy, which is aligned as `from` is.
template <class Bits>
__device__ __forceinline__ const Bits* stage(const Bits* from, int count, uint4* tile) {
  constexpr int width = full_width<Bits>;
  const int thread = static_cast<int>(threadIdx.x);
  const int before = elements_before<sector_bytes>(from);
  const int head = min(count, before);
  const int packets = (count - head) / width;
  uint4* body = tile + sector_bytes / packet_bytes;
  Bits* copy = reinterpret_cast<Bits*>(body) - before;
  for_packets<width>(from + head, width, thread, block_threads, packets,
                     [&](const auto& packet, int n) { body[n] = packet.words; });
  const int at = thread < head ? thread : thread + packets * width;
  if (at < count) copy[at] = from[at];
  return copy;
}

template <class Bits>
__global__ void __launch_bounds__(block_threads)
    scan_short_rows(const Scan<Bits> scan, const RowTiles tiles, const Index first_task) {
  __shared__ uint4 tile[(sector_bytes + tile_bytes) / packet_bytes];
  const Index first_row = (first_task + blockIdx.x) * tiles.rows;
  const auto rows = static_cast<int>(min(Index{tiles.rows}, scan.across.count - first_row));
  const auto length = static_cast<int>(scan.along.size);
  const Bits* copy =
      stage(scan.x + first_row * tiles.pitch, (rows - 1) * tiles.pitch + length, tile);
  __syncthreads();

  const int lane = static_cast<int>(threadIdx.x) % tiles.lanes;
  for (int first = 0; first < rows; first += block_threads / tiles.lanes) {
    const int row = first + static_cast<int>(threadIdx.x) / tiles.lanes;
    auto best = Best<Key<Bits>>::none();
    if (row < rows) {
      const Bits* from = copy + row * tiles.pitch;
      best = tiles.packs
                 ? scan_row<full_width<Bits>, packet_bytes>(from, 1, length, scan.order, lane,
                                                            tiles.lanes)
                 : scan_row<1, packet_bytes>(from, 1, length, scan.order, lane, tiles.lanes);
    }
    best = join_in_warp(best, 1, tiles.lanes);
    if (lane == 0 && row < rows)
      scan.results.output[scan.across.at(first_row + row)[1]] = best.index;
  }
}

}  // namespace argmin

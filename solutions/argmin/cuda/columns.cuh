// Lines that lie side by side in memory: neighbouring threads go across them.
#pragma once

#include "pairs.cuh"
#include "plan.cuh"

namespace argmin {

template <class T, int count>
struct alignas(std::min<std::size_t>(packet_bytes, count * sizeof(T))) Vector {
  T at[count];
};

/// The least key of each of a thread's columns, and where the thread first met it. As in a row, the
/// part's first position stands in for keys that are all highest.
template <class Bits, int width>
struct Leaders {
  Vector<Bits, width> keys;
  Vector<std::uint16_t, width> positions;

  __device__ void set(int k, Key<Bits> key, unsigned position) {
    keys.at[k] = static_cast<Bits>(key);
    positions.at[k] = static_cast<std::uint16_t>(position);
  }
};

/// `for_each(use)` calls `use(packet, position)` in the order of positions.
template <class Bits, int width, class ForEach>
__device__ __forceinline__ void follow(const Order<Bits>& order, const ForEach& for_each,
                                       Leaders<Bits, width>& leaders) {
  Key<Bits> least[width];
  unsigned position[width] = {};
#pragma unroll
  for (int k = 0; k < width; ++k) least[k] = ~Key<Bits>{0};
  for_each([&](const Packet<Bits, width>& packet, unsigned at) {
#pragma unroll
    for (int k = 0; k < width; ++k) {
      const Key<Bits> key = order(packet[k]);
      if (key < least[k]) {
        least[k] = key;
        position[k] = at;
      }
    }
  });
#pragma unroll
  for (int k = 0; k < width; ++k) leaders.set(k, least[k], position[k]);
}

/// 16-bit elements and their positions go two to a word.
template <class ForEach>
__device__ __forceinline__ void follow(const Order<std::uint16_t>& order, const ForEach& for_each,
                                       Leaders<std::uint16_t, 8>& leaders) {
  std::uint32_t least[4];
  std::uint32_t positions[4] = {};
  with_pairs(order, [&](auto pairs) {
    using Pairs = decltype(pairs);
#pragma unroll
    for (int n = 0; n < 4; ++n) least[n] = Pairs::highest;
    for_each([&](const Packet<std::uint16_t, 8>& packet, unsigned at) {
#pragma unroll
      for (int n = 0; n < 4; ++n) {
        const std::uint32_t lower = Pairs::below(packet.word(n), least[n]);
        least[n] = (packet.word(n) & lower) | (least[n] & ~lower);
        positions[n] = (at * 0x10001 & lower) | (positions[n] & ~lower);
      }
    });
  });
#pragma unroll
  for (int k = 0; k < 8; ++k) {
    const int shift = k % 2 * 16;
    leaders.set(k, order(least[k / 2] >> shift & 0xffff), positions[k / 2] >> shift);
  }
}

/// A byte's key goes above its position in one word, so that one minimum keeps both.
template <class ForEach>
__device__ __forceinline__ void follow(const Order<std::uint8_t>& order, const ForEach& for_each,
                                       Leaders<std::uint8_t, 16>& leaders) {
  std::uint32_t least[16];
#pragma unroll
  for (int k = 0; k < 16; ++k) least[k] = 0xff000000;
  for_each([&](const Packet<std::uint8_t, 16>& packet, unsigned at) {
#pragma unroll
    for (int k = 0; k < 16; ++k) {
      const std::uint32_t keys = order.of_four(packet.word(k / 4));
      least[k] = min(least[k], __byte_perm(at, keys, 0x4210 + k % 4 * 0x1000));
    }
  });
#pragma unroll
  for (int k = 0; k < 16; ++k) leaders.set(k, least[k] >> 24, least[k]);
}

/// A thread follows `width` columns down some of their rows. The leaders then meet in shared
/// memory, where neighbouring threads take neighbouring columns, so that they write whole sectors.
template <class Bits, int width>
__global__ void __launch_bounds__(block_threads, resident_blocks) scan_columns(Scan<Bits> scan) {
  __shared__ Vector<Bits, width> keys[block_threads];
  __shared__ Vector<std::uint16_t, width> positions[block_threads];
  const Split split = scan.split;
  const int thread = static_cast<int>(threadIdx.x);
  const int side_by_side = block_threads / split.lanes;
  const int columns = side_by_side * width;
  const Index tiles = ceil_div(scan.across.count, columns);
  for (Index task = blockIdx.x; task < tiles * split.parts; task += gridDim.x) {
    const Index part = split.parts == 1 ? 0 : task / tiles;
    const Index first = (task - part * tiles) * columns;
    const Index start = part * split.part_length;

    if (const Index own = first + (thread & (side_by_side - 1)) * width; own < scan.across.count) {
      const Index stride = scan.along.step[0];
      const Bits* from = scan.x + scan.across.at(own)[0] + start * stride;
      const auto length = static_cast<int>(min(split.part_length, scan.along.size - start));
      const auto for_each = [&](const auto& use) {
        for_packets<width>(from, stride, thread / side_by_side, split.lanes, length, use);
      };
      Leaders<Bits, width> leaders;
      follow(scan.order, for_each, leaders);
      keys[thread] = leaders.keys;
      positions[thread] = leaders.positions;
    }
    __syncthreads();

    const int apart = max(columns, block_threads);
#pragma unroll 1
    for (int entry = thread; entry < apart; entry += block_threads) {
      const Index column = first + (entry & (columns - 1));
      const bool inside = column < scan.across.count;
      auto best = Best<Key<Bits>>::none();
#pragma unroll 1
      for (unsigned n = entry; inside && n < block_threads * width; n += apart) {
        best.offer(keys[n / width].at[n % width], start + positions[n / width].at[n % width]);
      }
      best = join(best, columns, block_threads);
      if (inside && entry < columns) scan.results.put(scan.across.at(column)[1], part, best);
    }
    __syncthreads();
  }
}

}  // namespace argmin

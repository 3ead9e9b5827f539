// Lines whose own elements lie closest in memory: neighbouring threads go along them.
#pragma once

#include "pairs.cuh"
#include "plan.cuh"

namespace argmin {

/// The least of the keys that a lane has met. It meets them in order, so only a lower key replaces
/// it. The first position of all stands in for keys that are all highest: if its key is lower, its
/// own lane says so.
template <class K>
struct Leader {
  K key = ~K{0};
  int position = 0;

  __device__ bool offer(K other_key, int at) {
    const bool is_lower = other_key < key;
    if (is_lower) {
      key = other_key;
      position = at;
    }
    return is_lower;
  }
};

__device__ __forceinline__ std::uint32_t least_key(const uint4& words,
                                                   const Order<std::uint8_t>& order) {
  // The high byte decides between halves, and the shift gives the other bytes their turn there.
  const auto halves = [&](std::uint32_t word) {
    word = order.of_four(word);
    return __vminu2(word, word << 8);
  };
  const std::uint32_t pair = __vminu2(__vminu2(halves(words.x), halves(words.y)),
                                      __vminu2(halves(words.z), halves(words.w)));
  return min(pair, pair << 16) >> 24;
}

template <class Pairs>
__device__ __forceinline__ std::uint32_t least_key(const uint4& words,
                                                   const Order<std::uint16_t>& order) {
  const std::uint32_t pair =
      Pairs::least(Pairs::least(words.x, words.y), Pairs::least(words.z, words.w));
  return order(Pairs::least(pair, pair >> 16) & 0xffff);
}

/// Offers a lane's share of `count` packets, of which the first is at position `head`.
template <int width, class Bits>
__device__ __forceinline__ void offer_packets(const Bits* from, Index stride, int head, int count,
                                              const Order<Bits>& order, int lane, int lanes,
                                              Leader<Key<Bits>>& leader) {
  if constexpr (width <= 4) {
    for_packets<width>(from, stride, lane, lanes, count, [&](const auto& packet, int n) {
#pragma unroll
      for (int k = 0; k < width; ++k) leader.offer(order(packet[k]), head + n * width + k);
    });
  } else {
    // Narrow elements come too fast to be looked at one by one. So a packet offers only its least
    // key, and the one that leads in the end is searched for it.
    const Key<Bits> before = leader.key;
    Packet<Bits, width> leading{};
    const auto scan = [&](const auto& key_of) {
      for_packets<width>(from, stride, lane, lanes, count, [&](const auto& packet, int n) {
        if (leader.offer(key_of(packet.words), n)) leading = packet;
      });
    };
    if constexpr (sizeof(Bits) == 1) {
      scan([&](const uint4& words) { return least_key(words, order); });
    } else {
      with_pairs(order, [&](auto pairs) {
        scan([&](const uint4& words) { return least_key<decltype(pairs)>(words, order); });
      });
    }
    if (leader.key == before) return;
    int first = width - 1;
#pragma unroll
    for (int k = width - 2; k >= 0; --k) first = order(leading[k]) == leader.key ? k : first;
    leader.position = head + leader.position * width + first;
  }
}

/// One lane's share of `length` elements that lie `stride` apart. Packets need a stride of 1, and
/// start at a multiple of `boundary` bytes.
template <int width, int boundary, class Bits>
__device__ __forceinline__ Best<Key<Bits>> scan_row(const Bits* row, Index stride, int length,
                                                    const Order<Bits>& order, int lane, int lanes) {
  Leader<Key<Bits>> leader;
  const auto offer_singly = [&](int from, int to) {
#pragma unroll 1
    for (int at = from + lane; at < to; at += lanes) leader.offer(order(row[at]), at);
  };
  const int head = width == 1 ? 0 : min(length, elements_before<boundary>(row));
  const int packets = (length - head) / width;
  offer_singly(0, head);
  offer_packets<width>(row + head, width == 1 ? stride : width, head, packets, order, lane, lanes,
                       leader);
  offer_singly(head + packets * width, length);
  return {leader.key, leader.position};
}

/// Where all lines have one result, each block leaves one candidate for it.
template <class Bits, int width>
__global__ void __launch_bounds__(block_threads, resident_blocks) scan_rows(Scan<Bits> scan) {
  const Split split = scan.split;
  const int lane = static_cast<int>(threadIdx.x) % split.lanes;
  const Index tasks = scan.across.count * split.parts;
  const Index per_block = block_threads / split.lanes;
  auto best = Best<Key<Bits>>::none();
  for (Index first = blockIdx.x * per_block; first < tasks; first += gridDim.x * per_block) {
    const Index task = first + threadIdx.x / split.lanes;
    const Index line = split.parts == 1 ? task : task / split.parts;
    const Index part = task - line * split.parts;
    Index place = 0;
    if (task < tasks) {
      const kj::cuda::Offsets<2> at = scan.across.at(line);
      const Index start = part * split.part_length;
      const Index stride = scan.along.step[0];
      const auto length = static_cast<int>(min(split.part_length, scan.along.size - start));
      const Best<Key<Bits>> found = scan_row<width, sector_bytes>(
          scan.x + at[0] + start * stride, stride, length, scan.order, lane, split.lanes);
      place = at[1];
      best.offer(found.key, (scan.whole ? place : 0) + (start + found.index) * scan.along.step[1]);
    }
    if (scan.whole) continue;
    best = join(best, 1, split.lanes);
    if (lane == 0 && task < tasks) scan.results.put(place, part, best);
    best = Best<Key<Bits>>::none();
  }
  if (!scan.whole) return;
  best = join(best, 1, block_threads);
  if (threadIdx.x == 0) scan.results.put(0, blockIdx.x, best);
}

}  // namespace argmin

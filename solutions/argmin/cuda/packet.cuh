// What a thread reads with one instruction: 16 aligned bytes, or a single element.
#pragma once

#include <cuda_runtime.h>

#include "keys.cuh"

namespace argmin {

inline constexpr int packet_bytes = 16;
inline constexpr int sector_bytes = 32;  ///< What memory moves for any access to it.

/// A thread issues this many loads before it uses the first, to hide their latency.
inline constexpr int loads_in_flight = 4;

template <class Bits>
inline constexpr int full_width = packet_bytes / sizeof(Bits);

/// How many elements lie from `first` to the next multiple of `boundary` bytes.
template <int boundary, class Bits>
__device__ __forceinline__ int elements_before(const Bits* first) {
  return static_cast<int>((0 - reinterpret_cast<std::uintptr_t>(first)) % boundary / sizeof(Bits));
}

template <class Bits, int width>
struct Packet {
  static_assert(width == full_width<Bits>);
  uint4 words;

  __device__ void load(const Bits* from) { words = *reinterpret_cast<const uint4*>(from); }

  __device__ Key<Bits> operator[](int n) const {
    if constexpr (sizeof(Bits) == 8) {
      return std::uint64_t{word(2 * n + 1)} << 32 | word(2 * n);
    } else {
      constexpr int per_word = width / 4;
      return static_cast<Bits>(word(n / per_word) >> (n % per_word * 8 * sizeof(Bits)));
    }
  }

  __device__ std::uint32_t word(int n) const {
    if (n < 2) return n == 0 ? words.x : words.y;
    return n == 2 ? words.z : words.w;
  }
};

template <class Bits>
struct Packet<Bits, 1> {
  Key<Bits> bits;

  __device__ void load(const Bits* from) { bits = *from; }
  __device__ Key<Bits> operator[](int /*n*/) const { return bits; }
};

/// Calls `use(packet, n)` for n = first, first + step and so on below `count`, in that order.
/// Packet n starts at `from[n * stride]`.
template <int width, class Bits, class Use>
__device__ __forceinline__ void for_packets(const Bits* from, Index stride, int first, int step,
                                            int count, const Use& use) {
#pragma unroll 1
  for (int start = first; start < count; start += loads_in_flight * step) {
    Packet<Bits, width> packets[loads_in_flight] = {};
#pragma unroll
    for (int k = 0; k < loads_in_flight; ++k) {
      const int n = start + k * step;
      if (n < count) packets[k].load(from + n * stride);
    }
#pragma unroll
    for (int k = 0; k < loads_in_flight; ++k) {
      const int n = start + k * step;
      if (n < count) use(packets[k], n);
    }
  }
}

}  // namespace argmin

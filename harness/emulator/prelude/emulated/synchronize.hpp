// Barriers, fences, and warp shuffles, votes, matches and reductions.
#pragma once

#include <type_traits>

#include "bridge.hpp"

namespace kj::emulator {

template <class T>
std::uint64_t bits_of(T value) {
  static_assert(sizeof value <= 8, "warp functions move at most 8 bytes");
  std::uint64_t bits = 0;
  __builtin_memcpy(&bits, static_cast<const void*>(&value), sizeof value);
  return bits;
}

/// `pick(own, first, last)` names the lane to read, given the ends of the caller's segment.
template <class T, class Pick>
T shuffle(unsigned mask, T value, int width, Pick pick) {
  if (width < 1 || width > 32 || (width & (width - 1)) != 0) {
    trap("a shuffle's width must be a power of two, at most 32");
  }
  const unsigned own = lane_id();
  const unsigned first = own & -static_cast<unsigned>(width);
  const std::uint64_t bits =
      warp_shuffle(mask, bits_of(value), pick(own, first, first + width - 1));
  __builtin_memcpy(static_cast<void*>(&value), &bits, sizeof value);
  return value;
}

/// Integers narrower than int reach CUDA's overloads as int.
template <class T>
using Promoted = std::conditional_t<(std::is_integral_v<T> && sizeof(T) < 4), int, T>;

template <class T>
Agreement match(unsigned mask, T value) {
  return warp_match(mask, bits_of(value));
}

}  // namespace kj::emulator

inline void __syncthreads(kj::emulator::Site site = kj::emulator::Site()) {
  kj::emulator::block_barrier(false, site);
}
inline int __syncthreads_count(int predicate, kj::emulator::Site site = kj::emulator::Site()) {
  return kj::emulator::block_barrier(predicate != 0, site).yes;
}
inline int __syncthreads_or(int predicate, kj::emulator::Site site = kj::emulator::Site()) {
  return __syncthreads_count(predicate, site) != 0;
}
inline int __syncthreads_and(int predicate, kj::emulator::Site site = kj::emulator::Site()) {
  const auto votes = kj::emulator::block_barrier(predicate != 0, site);
  return votes.yes == votes.threads;
}
inline void __syncwarp(unsigned mask = 0xffffffffU) { kj::emulator::warp_barrier(mask); }
inline unsigned __activemask(kj::emulator::Site site = kj::emulator::Site()) {
  return kj::emulator::active_lanes(site);
}

inline void __threadfence_block() { kj::emulator::block_fence(); }
inline void __threadfence() { kj::emulator::fence(); }
inline void __threadfence_system() { kj::emulator::fence(); }
inline void __nanosleep(unsigned) { kj::emulator::yield(); }

template <class T>
kj::emulator::Promoted<T> __shfl_sync(unsigned mask, T value, int lane, int width = 32) {
  return kj::emulator::shuffle(mask, value, width, [=](unsigned, unsigned first, unsigned) {
    return first + (lane & (width - 1));
  });
}
template <class T>
kj::emulator::Promoted<T> __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = 32) {
  return kj::emulator::shuffle(mask, value, width, [=](unsigned own, unsigned first, unsigned) {
    return own >= first + delta % 32 ? own - delta % 32 : own;
  });
}
template <class T>
kj::emulator::Promoted<T> __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32) {
  return kj::emulator::shuffle(mask, value, width, [=](unsigned own, unsigned, unsigned last) {
    return own + delta % 32 <= last ? own + delta % 32 : own;
  });
}
/// A lane may read from an earlier segment, but not from a later one.
template <class T>
kj::emulator::Promoted<T> __shfl_xor_sync(unsigned mask, T value, int lane_mask, int width = 32) {
  return kj::emulator::shuffle(mask, value, width, [=](unsigned own, unsigned, unsigned last) {
    const unsigned other = own ^ (lane_mask & 31);
    return other <= last ? other : own;
  });
}

inline unsigned __ballot_sync(unsigned mask, int predicate) {
  return kj::emulator::warp_vote(mask, predicate != 0).same;
}
inline int __any_sync(unsigned mask, int predicate) { return __ballot_sync(mask, predicate) != 0; }
inline int __all_sync(unsigned mask, int predicate) { return __ballot_sync(mask, !predicate) == 0; }
inline int __uni_sync(unsigned mask, int predicate) {
  const auto [yes, present] = kj::emulator::warp_vote(mask, predicate != 0);
  return yes == 0 || yes == present;
}

template <class T>
unsigned __match_any_sync(unsigned mask, T value) {
  return kj::emulator::match(mask, value).same;
}
template <class T>
unsigned __match_all_sync(unsigned mask, T value, int* all) {
  const auto [same, present] = kj::emulator::match(mask, value);
  *all = same == present;
  return same == present ? mask : 0;
}

#define KJ_WARP_REDUCTION(name, Type, reduction)                                       \
  inline Type __reduce_##name##_sync(unsigned mask, Type value) {                      \
    return kj::emulator::warp_reduce(mask, value, kj::emulator::Reduction::reduction); \
  }
KJ_WARP_REDUCTION(add, unsigned, add)
KJ_WARP_REDUCTION(add, int, add)
KJ_WARP_REDUCTION(min, unsigned, unsigned_min)
KJ_WARP_REDUCTION(min, int, min)
KJ_WARP_REDUCTION(max, unsigned, unsigned_max)
KJ_WARP_REDUCTION(max, int, max)
KJ_WARP_REDUCTION(and, unsigned, bit_and)
KJ_WARP_REDUCTION(or, unsigned, bit_or)
KJ_WARP_REDUCTION(xor, unsigned, bit_xor)
#undef KJ_WARP_REDUCTION

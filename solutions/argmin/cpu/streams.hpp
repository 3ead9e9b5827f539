// How one core draws all the memory bandwidth that it can.
#pragma once

#include "argmin/cpu/panel.hpp"

namespace argmin {

/// It needs several read streams, far apart.
inline constexpr Index streams = 4;
inline constexpr Index prefetch_distance_bytes = 512;

/// Keeps a stream going across pages, where the hardware's prefetchers stop. For one that is about
/// to read `bytes` bytes, starting `offset_bytes` past `address`.
[[gnu::always_inline]] inline void prefetch_ahead(const void* address, std::size_t bytes,
                                                  std::size_t offset_bytes = 0) {
  constexpr std::size_t line_bytes = 64;
  // As an integer, since it may lie outside the tensor. A prefetch never faults.
  const std::uintptr_t ahead =
      reinterpret_cast<std::uintptr_t>(address) + offset_bytes + prefetch_distance_bytes;
  for (std::size_t i = 0; i < bytes; i += line_bytes) {
    __builtin_prefetch(reinterpret_cast<const void*>(ahead + i));
  }
}

}  // namespace argmin

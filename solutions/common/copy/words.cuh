// The types in which kernels move bits.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

namespace kj::copy {

inline constexpr std::int64_t widest_word = sizeof(uint4);
inline constexpr int sector_bytes = 32;  ///< What memory moves for any access to it.

/// Calls `body` with a word of `bytes` bytes, which is a power of two up to `widest_word`.
template <class Body>
void with_word(std::int64_t bytes, const Body& body) {
  switch (bytes) {
    case 1: return body(std::uint8_t{});
    case 2: return body(std::uint16_t{});
    case 4: return body(std::uint32_t{});
    case 8: return body(std::uint64_t{});
    default: return body(uint4{});
  }
}

}  // namespace kj::copy

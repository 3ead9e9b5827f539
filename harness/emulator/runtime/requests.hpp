// What one memory instruction of a warp costs, by the rules of compute capability 8.0.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace kj::emulator {

struct Request {
  unsigned lanes = 0;
  std::size_t bytes = 0;  ///< For each lane: at most 16.
  std::array<std::uintptr_t, 32> addresses;
};

/// The distinct 32-byte sectors of global memory that it touches.
unsigned sectors_of(const Request& request);

/// The passes through shared memory's banks, beyond one for each part of the warp that takes part.
unsigned bank_conflicts_of(const Request& request);

}  // namespace kj::emulator

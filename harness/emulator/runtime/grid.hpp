// Runs a grid. A block keeps its runner until it ends or waits for another.
#pragma once

#include "emulator/runtime/scheduler.hpp"

namespace kj::emulator {

void run_grid(const Launch& launch);

/// How many blocks of this launch fit on an A100 at once.
std::uint64_t resident_block_limit(const Launch& launch);

uint3 position(std::uint64_t number, dim3 shape);

inline std::uint64_t volume(dim3 shape) { return std::uint64_t{shape.x} * shape.y * shape.z; }

}  // namespace kj::emulator

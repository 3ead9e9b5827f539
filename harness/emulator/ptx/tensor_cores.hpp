// What mma.sync and wmma share: whole warps, and the tensor cores' numbers.
#pragma once

#include "emulator/prelude/emulated/bridge.hpp"
#include "emulator/ptx/program.hpp"

namespace kj::emulator::interpreter {

[[noreturn]] void fail_partial_warp(const char* name);

/// Runs `combine` once all 32 lanes have come, and fails the kernel if the warp has fewer. `Lane`
/// has a member `is_whole` for this function's use.
template <class Lane, void (*combine)(Lane* const*)>
void whole_warp(Lane& lane, const char* name) {
  lane.is_whole = false;
  warp_collective(~0U, &lane, [](void* const* operands) {
    std::array<Lane*, 32> lanes;
    for (unsigned i = 0; i < 32; ++i) {
      lanes[i] = static_cast<Lane*>(operands[i]);
      if (lanes[i] == nullptr) return;
    }
    for (Lane* one : lanes) one->is_whole = true;
    combine(lanes.data());
  });
  if (!lane.is_whole) fail_partial_warp(name);
}

/// The number in the low bits of `bits`. Tensor cores ignore what tf32 has no room for.
inline double element_value(const Type& type, uint64_t bits) {
  if (!type.is_floating()) return static_cast<double>(static_cast<int64_t>(extend(bits, type)));
  return decode(type.format, type.format == tf32 ? bits >> 13 : bits);
}

/// Adds to an accumulator of `type`. Below double precision, the sum is rounded only at its end.
double add_products(const Type& type, double sum, const double* a, const double* b,
                    std::size_t count);

/// An element of the result. `saturates` is .satfinite.
uint64_t accumulated_bits(const Type& type, double sum, bool saturates);

}  // namespace kj::emulator::interpreter

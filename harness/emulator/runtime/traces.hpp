// Lanes run one after another, but a GPU runs them together. So while counting, each lane of the
// running warp leaves a trace of its basic blocks and accesses, and the traces are replayed in
// lockstep to find the warp's requests.
#pragma once

#include "emulator/runtime/races.hpp"

#pragma GCC visibility push(hidden)
namespace kj::emulator {

struct Trace {
  static constexpr unsigned capacity = 1021;  // So that lanes don't share cache sets.
  unsigned size = 0;
  std::array<Step, capacity> steps;
};
extern std::array<Trace, 32> traces;

/// Lets the other lanes catch up.
void wait_for_room();

inline void trace(const void* caller, std::uint64_t kind, std::uintptr_t address) {
  Trace& own = traces[running->lane()];
  own.steps[own.size++] = {reinterpret_cast<std::uintptr_t>(caller) << Step::code_shift | kind,
                           address};
  if (own.size == Trace::capacity) [[unlikely]] {
    wait_for_room();
  }
}

constexpr std::uint64_t kind_of(Space space, std::size_t bytes, Access access) {
  return bytes << Step::bytes_shift | static_cast<unsigned>(space) << Step::space_shift |
         static_cast<unsigned>(access);
}

void trace_access(Space space, const Attempt& attempt);

/// Once no lane of the warp can run. Readies the paused lanes that now have room.
void replay_traces(Warp& warp);
/// At the end and the start of a warp's turn.
void put_traces_aside(const Warp& warp);
void take_traces_back(const Warp& warp);
void forget_traces();

}  // namespace kj::emulator
#pragma GCC visibility pop

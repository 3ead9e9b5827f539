// Shared memory. Each runner has a copy of each variable, far from any other, which holds its
// running block's data. A variable is known by its address in the first runner's space.
#pragma once

#include "emulator/runtime/races.hpp"

#pragma GCC visibility push(hidden)
namespace kj::emulator {

struct SharedVariable {
  Range range;
  const char* name;
  Time block_started_at;  ///< Of the block whose data it holds.
};

inline constexpr std::size_t shared_slot_bytes = 512 << 10;
inline constexpr std::size_t shared_slot_count = 4096;

inline constexpr std::size_t shared_space_bytes = shared_slot_bytes * shared_slot_count;

/// Where this runner's variables are: a slot for each.
extern constinit thread_local std::byte* shared_space;
extern PerRunner<std::array<SharedVariable, shared_slot_count>> shared_variables;

/// When a runner comes to a launch.
void enter_shared_space();

inline bool is_in_shared_space(const std::byte* address) {
  return static_cast<std::size_t>(address - shared_space) < shared_space_bytes;
}

inline SharedVariable& shared_variable_near(const std::byte* address) {
  return (*shared_variables)[static_cast<std::size_t>(address - shared_space) / shared_slot_bytes];
}

[[noreturn]] void fail_shared_bounds(Range touched, const char* what);

/// A slot holds its variable's history too, four times as far from its start.
inline History* shared_history(const std::byte* address) {
  const std::size_t in_slot = static_cast<std::size_t>(address - shared_space) % shared_slot_bytes;
  return reinterpret_cast<History*>(const_cast<std::byte*>(address) - in_slot) + in_slot / 4;
}

/// "byte 8 of tile"
std::string describe_shared(const std::byte* address);

/// At the start of a block.
void start_shared_memory();

/// The data of a block that makes way for another.
using SavedShared = std::vector<std::pair<SharedVariable*, std::vector<std::byte>>>;
SavedShared save_shared_memory();
void restore_shared_memory(const SavedShared& saved, Time block_started_at);

}  // namespace kj::emulator
#pragma GCC visibility pop

#include "emulator/runtime/shared.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <span>

#include "emulator/runtime/device.hpp"
#include "emulator/runtime/fault.hpp"
#include "emulator/runtime/sanitizers.hpp"
#include "emulator/runtime/scheduler.hpp"

namespace kj::emulator {
namespace {

constexpr std::size_t bytes_before_variable = 64 << 10;
constexpr std::size_t reserved_bytes = 1 << 10;

using Variable = SharedVariable;

struct Declaration {
  std::size_t bytes;
  const char* name;
};

// The history of dynamic shared memory runs on into the second slot.
constexpr std::size_t dynamic_slot = 0, reserved_slot = 2;
std::array<Declaration, shared_slot_count> declarations{
    {{max_shared_bytes, "dynamic shared memory"},
     {},
     {reserved_bytes, "CUDA's own shared memory"}}};
std::atomic<std::size_t> slots_used = reserved_slot + 1;
std::array<std::size_t, shared_slot_count> at_namespace_scope;
std::size_t namespace_scope_count = 0;
constinit PerRunner<std::byte*> spaces;

std::byte* space_of(unsigned number) {
  if (spaces[number] == nullptr)
    spaces[number] = (new Reservation(shared_space_bytes))->range().begin;
  return spaces[number];
}

std::byte* address_in(std::byte* space, std::size_t slot) {
  return space + slot * shared_slot_bytes + bytes_before_variable;
}

void require_fit(const Declaration& declared) {
  if (declared.bytes <= default_shared_bytes) return;
  fail_kernel(Cause::invalid_launch, cudaErrorInvalidValue,
              fmt::format("{} takes {} bytes, but static shared memory is limited to {}",
                          declared.name, declared.bytes, default_shared_bytes));
}

Variable& own_copy(std::size_t slot) {
  Variable& variable = (*shared_variables)[slot];
  if (variable.name != nullptr) return variable;
  const auto [bytes, name] = declarations[slot];
  if (slot != dynamic_slot) require_fit(declarations[slot]);
  const Range range = Range::of(address_in(shared_space, slot), bytes);
  open_pages(range);
  sanitizer::forbid(range.end, range.whole_pages().end);
  if (finds_races())
    open_pages(Range::of(shared_history(range.begin), (bytes / 4 + 1) * sizeof(History)));
  return variable = {range, name, 0};
}

void give_to_block(Variable& variable) {
  variable.block_started_at = block->started_at;
  fill_with_junk(variable.range);
}

}  // namespace

constinit thread_local std::byte* shared_space = nullptr;
constinit PerRunner<std::array<SharedVariable, shared_slot_count>> shared_variables;

void enter_shared_space() { shared_space = space_of(runner); }

void* dynamic_shared() { return address_in(space_of(0), dynamic_slot); }

void* reserved_shared() {
  Variable& reserved = own_copy(reserved_slot);
  if (reserved.block_started_at != block->started_at) give_to_block(reserved);
  return reserved.range.begin;
}

void* allocate_shared(std::size_t bytes, const char* name) {
  const RunnerLock lock;
  const std::size_t slot = slots_used;
  if (slot == shared_slot_count) {
    fail_kernel(Cause::unsupported_feature, cudaErrorNotSupported,
                fmt::format("a program with {} __shared__ variables", shared_slot_count));
  }
  declarations[slot] = {bytes, name};
  ++slots_used;
  if (running == nullptr) {
    require_fit(declarations[slot]);
    at_namespace_scope[namespace_scope_count++] = slot;
  }
  return address_in(space_of(0), slot);
}

void* declare_shared(const volatile void* address) {
  if (running == nullptr) return nullptr;
  Variable& variable = own_copy((Range::of(address, 0).begin - spaces[0]) / shared_slot_bytes);
  if (variable.block_started_at == block->started_at) return variable.range.begin;
  give_to_block(variable);
  block->static_shared_bytes += variable.range.size();
  const Launch& launch = *block->launch;
  if (block->static_shared_bytes > default_shared_bytes ||
      block->static_shared_bytes + launch.dynamic_shared_bytes > launch.shared_limit) {
    fail_kernel(
        Cause::invalid_launch, cudaErrorInvalidValue,
        fmt::format("too much shared memory: {} static and {} dynamic bytes, where the limits "
                    "are {} static and {} in all",
                    block->static_shared_bytes, launch.dynamic_shared_bytes, default_shared_bytes,
                    launch.shared_limit));
  }
  return variable.range.begin;
}

void start_shared_memory() {
  Variable& dynamic = own_copy(dynamic_slot);
  if (dynamic.range.size() != block->launch->dynamic_shared_bytes) {
    const Range room = Range::of(dynamic.range.begin, max_shared_bytes).whole_pages();
    dynamic.range.end = dynamic.range.begin + block->launch->dynamic_shared_bytes;
    sanitizer::forbid(room.begin, room.end);
    sanitizer::allow(dynamic.range.begin, dynamic.range.end);
  }
  give_to_block(dynamic);
  for (std::size_t i = 0; i < namespace_scope_count; ++i)
    give_to_block(own_copy(at_namespace_scope[i]));
  block->static_shared_bytes = 0;
}

SavedShared save_shared_memory() {
  SavedShared saved;
  for (Variable& variable : std::span(*shared_variables).first(slots_used)) {
    if (variable.block_started_at != block->started_at) continue;
    saved.emplace_back(&variable, std::vector(variable.range.begin, variable.range.end));
  }
  return saved;
}

void restore_shared_memory(const SavedShared& saved, Time block_started_at) {
  for (const auto& [variable, bytes] : saved) {
    variable->block_started_at = block_started_at;
    std::ranges::copy(bytes, variable->range.begin);
  }
}

bool is_shared(const volatile void* address) {
  return running != nullptr && is_in_shared_space(Range::of(address, 0).begin);
}

// The low half of the pointer, as on a GPU, where kernels get it by a plain cast too.
std::uint32_t shared_offset(const volatile void* address) {
  return reinterpret_cast<std::uintptr_t>(address);
}

void* shared_pointer(std::uint32_t offset) {
  return shared_space + (offset - shared_offset(shared_space)) % shared_space_bytes;
}

std::string describe_shared(const std::byte* address) {
  const Variable& variable = shared_variable_near(address);
  return fmt::format("byte {} of {}", address - variable.range.begin, variable.name);
}

void fail_shared_bounds(Range touched, const char* what) {
  const Variable& variable = shared_variable_near(touched.begin);
  const std::string where =
      variable.name == nullptr
          ? "far from any variable"
          : fmt::format("at byte {} of {}, which has {}", touched.begin - variable.range.begin,
                        variable.name, variable.range.size());
  fail_kernel(Cause::shared_out_of_bounds, cudaErrorIllegalAddress,
              fmt::format("out of bounds in shared memory: {} {}", what, where));
}

}  // namespace kj::emulator

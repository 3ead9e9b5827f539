#include "emulator/runtime/shared.hpp"

#include <fmt/format.h>

#include <algorithm>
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

// The first is dynamic shared memory.
std::size_t variable_count = 0;
std::array<Variable*, shared_slot_count> at_namespace_scope;
std::size_t namespace_scope_count = 0;

Variable& add_variable(std::size_t bytes, const char* name) {
  const Range range = Range::of(
      shared_space.begin + variable_count * shared_slot_bytes + bytes_before_variable, bytes);
  open_pages(range);
  sanitizer::forbid(range.end, range.whole_pages().end);
  if (finds_races())
    open_pages(Range::of(shared_history(range.begin), (bytes / 4 + 1) * sizeof(History)));
  return shared_variables[variable_count++] = {range, name, 0};
}

Variable& dynamic_variable() {
  if (variable_count == 0) {
    add_variable(max_shared_bytes, "dynamic shared memory");
    ++variable_count;  // Its history runs on into the next slot.
  }
  return shared_variables[0];
}

void give_to_block(Variable& variable) {
  variable.block_started_at = block->started_at;
  fill_with_junk(variable.range);
}

}  // namespace

const Range shared_space = (new Reservation(shared_slot_count * shared_slot_bytes))->range();

std::array<SharedVariable, shared_slot_count> shared_variables;

void* dynamic_shared() { return dynamic_variable().range.begin; }

void* reserved_shared() {
  dynamic_variable();
  static Variable& reserved = add_variable(reserved_bytes, "CUDA's own shared memory");
  if (reserved.block_started_at != block->started_at) give_to_block(reserved);
  return reserved.range.begin;
}

void* allocate_shared(std::size_t bytes, const char* name) {
  if (bytes > default_shared_bytes) {
    fail_kernel(Cause::invalid_launch, cudaErrorInvalidValue,
                fmt::format("{} takes {} bytes, but static shared memory is limited to {}", name,
                            bytes, default_shared_bytes));
  }
  if (variable_count >= shared_slot_count - 1) {
    fail_kernel(Cause::unsupported_feature, cudaErrorNotSupported,
                fmt::format("a program with {} __shared__ variables", shared_slot_count));
  }
  dynamic_variable();
  Variable& variable = add_variable(bytes, name);
  if (running == nullptr) at_namespace_scope[namespace_scope_count++] = &variable;
  return variable.range.begin;
}

bool declare_shared(const volatile void* address) {
  Variable& variable = shared_variable_near(Range::of(address, 0).begin);
  if (running == nullptr || variable.block_started_at == block->started_at) return true;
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
  return true;
}

void start_shared_memory() {
  Variable& dynamic = dynamic_variable();
  if (dynamic.range.size() != block->launch->dynamic_shared_bytes) {
    const Range room = Range::of(dynamic.range.begin, max_shared_bytes).whole_pages();
    dynamic.range.end = dynamic.range.begin + block->launch->dynamic_shared_bytes;
    sanitizer::forbid(room.begin, room.end);
    sanitizer::allow(dynamic.range.begin, dynamic.range.end);
  }
  give_to_block(dynamic);
  for (std::size_t i = 0; i < namespace_scope_count; ++i) give_to_block(*at_namespace_scope[i]);
  block->static_shared_bytes = 0;
}

SavedShared save_shared_memory() {
  SavedShared saved;
  for (Variable& variable : std::span(shared_variables).first(variable_count)) {
    if (variable.block_started_at != block->started_at) continue;
    saved.emplace_back(&variable, std::vector(variable.range.begin, variable.range.end));
  }
  return saved;
}

void restore_shared_memory(const SavedShared& saved) {
  for (const auto& [variable, bytes] : saved) {
    variable->block_started_at = block->started_at;
    std::ranges::copy(bytes, variable->range.begin);
  }
}

bool is_shared(const volatile void* address) {
  return is_in_shared_space(Range::of(address, 0).begin);
}

// The low half of the pointer, as on a GPU, where kernels get it by a plain cast too.
std::uint32_t shared_offset(const volatile void* address) {
  return reinterpret_cast<std::uintptr_t>(address);
}

void* shared_pointer(std::uint32_t offset) {
  return shared_space.begin + (offset - shared_offset(shared_space.begin)) % shared_space.size();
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

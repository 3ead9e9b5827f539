#include "emulator/runtime/shared.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "emulator/runtime/device.hpp"
#include "emulator/runtime/fault.hpp"
#include "emulator/runtime/sanitizers.hpp"
#include "emulator/runtime/scheduler.hpp"

namespace kj::emulator {
namespace {

constexpr std::size_t slot_bytes = 512 << 10;
constexpr std::size_t bytes_before_variable = 128 << 10;
constexpr std::size_t slot_count = 4096;

struct Touch {
  std::uint64_t time : 50;
  std::uint64_t thread : 10;
  std::uint64_t bytes : 4;
};

// Who last used four bytes. Two readers are enough to hold one that is not the next writer.
struct History {
  Touch write, read, other_read;
};

struct Variable {
  Range range;
  const char* name;
  History* history;
  std::uint64_t block_serial;
};

// The first is dynamic shared memory.
std::array<Variable, slot_count> variables;
std::size_t variable_count = 0;
std::array<Variable*, slot_count> at_namespace_scope;
std::size_t namespace_scope_count = 0;
std::size_t static_bytes_in_block = 0;

Variable& variable_near(const std::byte* address) {
  return variables[static_cast<std::size_t>(address - shared_space.begin) / slot_bytes];
}

Variable& add_variable(std::size_t bytes, const char* name) {
  const Range range =
      Range::of(shared_space.begin + variable_count * slot_bytes + bytes_before_variable, bytes);
  open_pages(range);
  sanitizer::forbid(range.end, range.whole_pages().end);
  auto* history = static_cast<History*>(std::calloc(bytes / 4 + 1, sizeof(History)));
  return variables[variable_count++] = {range, name, history, 0};
}

Variable& dynamic_variable() {
  if (variable_count == 0) add_variable(max_shared_bytes, "dynamic shared memory");
  return variables[0];
}

bool races(Touch earlier, Touch now) {
  if (earlier.time < block.synchronized_at || earlier.thread == now.thread ||
      (earlier.bytes & now.bytes) == 0) {
    return false;
  }
  const Thread& other = block.threads[earlier.thread];
  const std::uint64_t met_at =
      earlier.thread / 32 == now.thread / 32
          ? std::min(other.warp_synchronized_at, running->warp_synchronized_at)
          : 0;
  return earlier.time >= std::max(met_at, other.fenced_at);
}

[[noreturn]] void fail_race(Range touched, Access access, Touch earlier, const char* deed) {
  const Variable& variable = variable_near(touched.begin);
  fail_kernel(
      Cause::shared_race, cudaErrorLaunchFailure,
      fmt::format("a missing barrier: {} of byte {} of {} races with thread {}, which {} it",
                  describe(access), touched.begin - variable.range.begin, variable.name,
                  to_string(block.threads[earlier.thread].index), deed));
}

// Two writes are not held to race: threads may all set one flag, and CUDA defines the result.
void record(History& history, Touch now, Access access, Range touched) {
  if (access == Access::write) {
    for (const Touch read : {history.read, history.other_read}) {
      if (races(read, now)) fail_race(touched, access, read, "read");
    }
    history.write = now;
    return;
  }
  if (races(history.write, now)) fail_race(touched, access, history.write, "wrote");
  if (access == Access::atomic) return;
  if (history.read.thread != now.thread) history.other_read = history.read;
  history.read = now;
}

}  // namespace

const Range shared_space = (new Reservation(slot_count * slot_bytes))->range();

const char* describe(Access access) {
  if (access == Access::atomic) return "an atomic update";
  return access == Access::read ? "a read" : "a write";
}

void* dynamic_shared() { return dynamic_variable().range.begin; }

void* allocate_shared(std::size_t bytes, const char* name) {
  if (bytes > default_shared_bytes) {
    fail_kernel(Cause::invalid_launch, cudaErrorInvalidValue,
                fmt::format("{} takes {} bytes, but static shared memory is limited to {}", name,
                            bytes, default_shared_bytes));
  }
  if (variable_count == slot_count) {
    fail_kernel(Cause::unsupported_feature, cudaErrorNotSupported,
                fmt::format("a program with {} __shared__ variables", slot_count));
  }
  dynamic_variable();
  Variable& variable = add_variable(bytes, name);
  if (running == nullptr) at_namespace_scope[namespace_scope_count++] = &variable;
  return variable.range.begin;
}

bool declare_shared(const volatile void* address) {
  Variable& variable = variable_near(Range::of(address, 0).begin);
  if (running == nullptr || variable.block_serial == block.serial) return true;
  variable.block_serial = block.serial;
  fill_with_junk(variable.range);
  static_bytes_in_block += variable.range.size();
  const Launch& launch = *block.launch;
  if (static_bytes_in_block > default_shared_bytes ||
      static_bytes_in_block + launch.dynamic_shared_bytes > launch.shared_limit) {
    fail_kernel(
        Cause::invalid_launch, cudaErrorInvalidValue,
        fmt::format("too much shared memory: {} static and {} dynamic bytes, where the limits "
                    "are {} static and {} in all",
                    static_bytes_in_block, launch.dynamic_shared_bytes, default_shared_bytes,
                    launch.shared_limit));
  }
  return true;
}

void start_shared_memory() {
  Variable& dynamic = dynamic_variable();
  if (dynamic.range.size() != block.launch->dynamic_shared_bytes) {
    const Range room = Range::of(dynamic.range.begin, max_shared_bytes).whole_pages();
    dynamic.range.end = dynamic.range.begin + block.launch->dynamic_shared_bytes;
    sanitizer::forbid(room.begin, room.end);
    sanitizer::allow(dynamic.range.begin, dynamic.range.end);
  }
  dynamic.block_serial = block.serial;
  fill_with_junk(dynamic.range);
  for (std::size_t i = 0; i < namespace_scope_count; ++i)
    fill_with_junk(at_namespace_scope[i]->range);
  static_bytes_in_block = 0;
}

void check_shared(Range touched, Access access) {
  const Variable& variable = variable_near(touched.begin);
  if (!variable.range.holds(touched)) fail_shared_bounds(touched, describe(access));
  const std::size_t end = touched.end - variable.range.begin;
  for (std::size_t at = touched.begin - variable.range.begin; at < end; at = at / 4 * 4 + 4) {
    const std::size_t count = std::min(end - at, 4 - at % 4);
    record(variable.history[at / 4], {block.clock, running->number, ((1U << count) - 1) << at % 4},
           access, touched);
  }
}

void fail_shared_bounds(Range touched, const char* what) {
  const Variable& variable = variable_near(touched.begin);
  const std::string where =
      variable.name == nullptr
          ? "far from any variable"
          : fmt::format("at byte {} of {}, which has {}", touched.begin - variable.range.begin,
                        variable.name, variable.range.size());
  fail_kernel(Cause::shared_out_of_bounds, cudaErrorIllegalAddress,
              fmt::format("out of bounds in shared memory: {} {}", what, where));
}

}  // namespace kj::emulator

#include "emulator/runtime/access.hpp"

#include <fmt/format.h>

#include <cstring>

#include "emulator/runtime/counters.hpp"
#include "emulator/runtime/device.hpp"
#include "emulator/runtime/fault.hpp"
#include "emulator/runtime/memory.hpp"
#include "emulator/runtime/shared.hpp"
#include "emulator/runtime/traces.hpp"
#include "emulator/runtime/windows.hpp"

namespace kj::emulator {
namespace {

constexpr unsigned polls_to_yield = 1024;
constexpr unsigned fruitless_poll = polls_to_yield / 8;

void check_host_access(Range touched, Access access) {
  const std::lock_guard lock(api_mutex());
  const Allocation* allocation = allocation_near(touched.begin);
  if (allocation != nullptr && allocation->type != cudaMemoryTypeDevice) {
    allocation->usage.check(touched.common(allocation->range), access);
  } else if (const Symbol* symbol = symbol_holding(touched.begin)) {
    if (!symbol->per_device) symbol->usage.check(touched.common(symbol->range), access);
  }
}

History* history_in(const Window& window, const std::byte* address) {
  return window.history + (reinterpret_cast<std::uintptr_t>(address) / 4 -
                           reinterpret_cast<std::uintptr_t>(window.range.begin) / 4);
}

bool allows(const Window& window, Range touched, Access access) {
  return window.range.holds(touched) && (!is_write(access) || window.writable);
}

void check_in_kernel(const Attempt& attempt) {
  const auto [touched, access, caller] = attempt;
  if (is_in_shared_space(touched.begin)) {
    if (!shared_variable_near(touched.begin).range.holds(touched))
      fail_shared_bounds(touched, describe(access));
    if (is_counting) trace_access(Space::shared, attempt);
    if (finds_races()) record<Space::shared>(shared_history(touched.begin), attempt);
    return;
  }
  const Window& cached = cached_window(touched.begin);
  const Window window = allows(cached, touched, access) ? cached : find_window(touched, access);
  if (is_counting && window.is_counted) trace_access(Space::global, attempt);
  if (window.history != nullptr) record<Space::global>(history_in(window, touched.begin), attempt);
}

// A thread may be spinning on what another has yet to write. It surely is if it finds the same
// value at the same address again and again.
void check_strong(Range touched, Access access, const void* caller) {
  Thread& self = *running;
  if (access == Access::atomic &&
      reinterpret_cast<std::uintptr_t>(touched.begin) % touched.size() != 0) {
    fail_kernel(Cause::misaligned_access, cudaErrorMisalignedAddress,
                fmt::format("a misaligned atomic update of {} bytes", touched.size()));
  }
  const bool is_global = !is_in_shared_space(touched.begin);
  if (access != Access::strong_write) poll(1, is_global);
  if (is_global) wait_for_earlier_blocks();
  check_in_kernel({touched, access, caller});
  if (is_global && is_write(access) && finds_races()) release_block();
  if (access == Access::strong_write) return;
  sanitizer::acquire(&fenced_work);
  if (is_global) block->acquired_at = time_now;
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < std::min(touched.size(), sizeof value); ++i) {
    value = value << 8 | static_cast<unsigned>(static_cast<volatile std::byte&>(touched.begin[i]));
  }
  if (self.polled == touched.begin && self.polled_value == value) self.polls += fruitless_poll;
  self.polled = touched.begin;
  self.polled_value = value;
}

}  // namespace

void poll(unsigned weight, bool on_global_memory) {
  block->polled_global_memory = block->polled_global_memory || on_global_memory;
  running->polls += weight;
  if (running->polls < polls_to_yield) return;
  running->polls = 0;
  yield();
}

[[gnu::noinline]] void before_access(const volatile void* address, std::size_t bytes, Access access,
                                     const void* caller) {
  const Range touched = Range::of(address, bytes);
  if (running == nullptr) {
    if (host_may_race) check_host_access(touched, access);
  } else if (bytes > 0 && !running->fiber->stack().holds(touched) &&
             !(access == Access::read && block->launch->arguments.holds(touched))) {
    if (is_strong(access)) {
      check_strong(touched, access, caller);
    } else {
      check_in_kernel({touched, access, caller});
    }
  }
}

// Most of the emulator's time is spent here. Every call is a tail call, so no register is saved.
template <std::size_t bytes, Access access>
void before(const volatile void* address, const void* caller) {
  const Range touched = Range::of(address, bytes);
  const auto at = reinterpret_cast<std::uintptr_t>(address);
  const auto in_full = [&] { before_access(address, bytes, access, caller); };
  if (running == nullptr || at % bytes != 0 || !finds_races()) [[unlikely]] {
    return in_full();
  }
  if (is_in_shared_space(touched.begin)) {
    const SharedVariable& variable = shared_variable_near(touched.begin);
    if (touched.begin < variable.range.begin || touched.end > variable.range.end ||
        !record_at_once<Space::shared, bytes, access>(shared_history(touched.begin), at, caller))
        [[unlikely]] {
      return in_full();
    }
    if (is_counting) trace(caller, kind_of(Space::shared, bytes, access), at);
    return;
  }
  const Window& window = cached_window(touched.begin);
  if (!allows(window, touched, access) ||
      (window.history != nullptr && !record_at_once<Space::global, bytes, access>(
                                        history_in(window, touched.begin), at, caller))) {
    return in_full();
  }
  if (is_counting && window.is_counted) trace(caller, kind_of(Space::global, bytes, access), at);
}

#define KJ_BEFORE(bytes)                                                        \
  template void before<bytes, Access::read>(const volatile void*, const void*); \
  template void before<bytes, Access::write>(const volatile void*, const void*);
KJ_BEFORE(1)
KJ_BEFORE(2)
KJ_BEFORE(4)
KJ_BEFORE(8)
KJ_BEFORE(16)
#undef KJ_BEFORE

}  // namespace kj::emulator

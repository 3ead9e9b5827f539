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

[[gnu::noinline]] void check_host_access(Range touched, Access access) {
  const std::lock_guard lock(api_mutex());
  const Allocation* allocation = allocation_near(touched.begin);
  if (allocation != nullptr && allocation->type != cudaMemoryTypeDevice) {
    allocation->usage.check(touched.common(allocation->range), access);
  } else if (const Symbol* symbol = symbol_holding(touched.begin)) {
    if (!symbol->per_device) symbol->usage.check(touched.common(symbol->range), access);
  }
}

[[gnu::always_inline]] inline void check_in_window(const Window& window, Range touched,
                                                   Access access, const void* caller) {
  History* const history = window.history;
  const std::size_t word = reinterpret_cast<std::uintptr_t>(touched.begin) / 4 -
                           reinterpret_cast<std::uintptr_t>(window.range.begin) / 4;
  if (is_counting && window.is_counted) trace_access(Space::global, touched, access, caller);
  if (history != nullptr) record<Space::global>(history + word, touched, access, caller);
}

[[gnu::noinline]] void check_uncached(Range touched, Access access, const void* caller) {
  check_in_window(find_window(touched, access), touched, access, caller);
}

[[gnu::always_inline]] inline void check_in_kernel(Range touched, Access access,
                                                   const void* caller) {
  if (is_in_shared_space(touched.begin)) {
    History* history = shared_history(touched, access);
    if (is_counting) trace_access(Space::shared, touched, access, caller);
    if (history != nullptr) record<Space::shared>(history, touched, access, caller);
    return;
  }
  const Window& window = cached_window(touched.begin);
  if (window.range.holds(touched) && (!is_write(access) || window.writable)) {
    check_in_window(window, touched, access, caller);
  } else if (!running->fiber->stack().holds(touched)) {
    check_uncached(touched, access, caller);
  }
}

// A thread may be spinning on what another has yet to write. It surely is if it finds the same
// value at the same address again and again.
[[gnu::noinline]] void check_strong(Range touched, Access access, const void* caller) {
  Thread& self = *running;
  if (self.fiber->stack().holds(touched)) return;
  if (access == Access::atomic &&
      reinterpret_cast<std::uintptr_t>(touched.begin) % touched.size() != 0) {
    fail_kernel(Cause::misaligned_access, cudaErrorMisalignedAddress,
                fmt::format("a misaligned atomic update of {} bytes", touched.size()));
  }
  const bool is_global = !is_in_shared_space(touched.begin);
  if (access != Access::strong_write) poll(1, is_global);
  check_in_kernel(touched, access, caller);
  if (is_global && is_write(access) && finds_races()) release_block();
  if (access == Access::strong_write) return;
  if (is_global) block->acquired_at = time_now;
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < std::min(touched.size(), sizeof value); ++i) {
    value = value << 8 | static_cast<unsigned>(static_cast<volatile std::byte&>(touched.begin[i]));
  }
  if (self.polled == touched.begin && self.polled_value == value) self.polls += fruitless_poll;
  self.polled = touched.begin;
  self.polled_value = value;
}

[[gnu::always_inline]] inline void check(Range touched, Access access, const void* caller) {
  if (running == nullptr) [[unlikely]] {
    if (host_may_race) check_host_access(touched, access);
  } else if (is_strong(access)) {
    check_strong(touched, access, caller);
  } else {
    check_in_kernel(touched, access, caller);
  }
}

}  // namespace

void poll(unsigned weight, bool on_global_memory) {
  block->polled_global_memory = block->polled_global_memory || on_global_memory;
  running->polls += weight;
  if (running->polls < polls_to_yield) return;
  running->polls = 0;
  yield();
}

void before_access(const volatile void* address, std::size_t bytes, Access access,
                   const void* caller) {
  if (bytes > 0) check(Range::of(address, bytes), access, caller);
}

template <std::size_t bytes, Access access>
void before(const volatile void* address, const void* caller) {
  check(Range::of(address, bytes), access, caller);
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

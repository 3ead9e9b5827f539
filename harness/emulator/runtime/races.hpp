// Finds two accesses to one byte, one of them a write, that nothing orders. Each word of shared and
// global memory remembers its last write and one read. Runners update these with no lock, so two
// accesses within nanoseconds of each other may both see the earlier history.
#pragma once

#include <algorithm>

#include "emulator/runtime/scheduler.hpp"

#pragma GCC visibility push(hidden)
namespace kj::emulator {

enum class Space { shared, global };

constexpr bool is_write(Access access) {
  return access != Access::read && access != Access::strong_read;
}
constexpr bool is_strong(Access access) {
  return access != Access::read && access != Access::write;
}
const char* describe(Access access);

/// An access to some bytes of a word. The time is in the top bits, so that touches compare by it.
struct Touch {
  std::uint64_t bits = 0;

  static constexpr int strong_shift = 4, thread_shift = 5, site_shift = 15, time_shift = 28;
  static constexpr unsigned site_count = 1U << (time_shift - site_shift);
  /// The time of an asynchronous copy that has not been waited for.
  static constexpr Time in_flight = ~0ULL >> time_shift;

  [[nodiscard]] Time time() const { return bits >> time_shift; }
  [[nodiscard]] unsigned site() const { return (bits >> site_shift) % site_count; }
  [[nodiscard]] unsigned thread() const { return (bits >> thread_shift) % max_block_threads; }
  [[nodiscard]] bool is_strong() const { return (bits >> strong_shift & 1) != 0; }
  [[nodiscard]] unsigned bytes() const { return bits % 16; }
};

struct History {
  Touch write, read;
};

/// The code that made each touch, by Touch::site.
extern std::array<const void*, Touch::site_count> touch_sites;
unsigned add_site(const void* caller);

/// What is known at a glance to be ordered before the running thread.
struct Horizon {
  Time earlier_work = 0;  ///< Everything before this.
  Time turn = 0;          ///< When this block last got its turn,
  Time barrier = 0;       ///< and what it did from then until this.
};
extern constinit thread_local Horizon horizon;

/// False under a sanitizer, which has checks of its own.
inline bool finds_races() { return !sanitizer::has_any(); }

/// `unordered_since` is when the oldest kernel began that this one has not waited for.
void start_kernel_races(Time unordered_since);
/// Under a RunnerLock, after begin_turn.
void start_turn();
/// All threads of the block have met.
void synchronize_block();
/// The block has made a strong write to global memory, which publishes what it did before a fence.
void release_block();

/// The access that is being made.
struct Attempt {
  Range touched;
  Access access;
  const void* caller;
};

/// A write that changes nothing harms no one, but its value is known only once it has been made.
extern constinit thread_local bool has_doubtful_write;
void judge_doubtful_write();
inline void settle_doubtful_write() {
  if (has_doubtful_write) [[unlikely]] {
    judge_doubtful_write();
  }
}
inline void forget_doubtful_write() { has_doubtful_write = false; }

inline unsigned usual_site(const void* caller) {
  return (reinterpret_cast<std::uintptr_t>(caller) >> 2) % Touch::site_count;
}
inline unsigned site_of(const void* caller) {
  return touch_sites[usual_site(caller)] == caller ? usual_site(caller) : add_site(caller);
}

inline Touch make_touch(Time time, unsigned bytes, Access access, unsigned site) {
  return {time << Touch::time_shift | site << Touch::site_shift |
          running->number << Touch::thread_shift |
          static_cast<unsigned>(is_strong(access)) << Touch::strong_shift | bytes};
}

/// Whether the running block made the touch in this turn.
inline bool is_of_this_turn(Time time) {
  return time >= horizon.turn && time <= time_now && runner_at(time) == runner;
}

template <Space space>
[[gnu::always_inline]] inline bool is_plainly_ordered(Touch touch) {
  const Time time = touch.time();
  if (time < (space == Space::shared ? horizon.barrier : horizon.earlier_work)) [[likely]] {
    return true;
  }
  return is_of_this_turn(time) && (time < horizon.barrier || touch.thread() == running->number);
}

/// Whether the running thread's read stands for this one too, against whoever writes next.
inline bool supersedes(Touch read) {
  return read.time() < running->warp_synchronized_at && is_of_this_turn(read.time()) &&
         read.thread() / 32 == running->number / 32;
}

/// Checks an access, and remembers it. `first` is the history of the word in which it begins.
template <Space space>
void record(History* first, const Attempt& attempt);

/// The same for a plain, aligned access, with no calls. False if it takes `record` after all.
template <Space space, std::size_t size, Access access>
[[gnu::always_inline]] inline bool record_at_once(History* first, std::uintptr_t address,
                                                  const void* caller) {
  const unsigned bytes = size < 4 ? ((1U << size) - 1) << address % 4 : 0xf;
  const auto is_open = [bytes](Touch touch) {
    return !is_plainly_ordered<space>(touch) && (size >= 4 || (touch.bytes() & bytes) != 0);
  };
  if (is_write(access) && has_doubtful_write) return false;
  for (History* history = first; history < first + (size + 3) / 4; ++history) {
    if (is_open(history->write)) return false;
    if (is_open(history->read)) {
      if (is_write(access)) return false;
      if (!supersedes(history->read)) continue;
    }
    if (touch_sites[usual_site(caller)] != caller) return false;
    (is_write(access) ? history->write : history->read) =
        make_touch(time_now, bytes, access, usual_site(caller));
  }
  return true;
}

}  // namespace kj::emulator
#pragma GCC visibility pop

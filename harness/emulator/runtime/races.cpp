#include "emulator/runtime/races.hpp"

#include <fmt/format.h>

#include <cstring>
#include <ranges>
#include <span>
#include <unordered_map>

#include "emulator/runtime/fault.hpp"
#include "emulator/runtime/grid.hpp"
#include "emulator/runtime/memory.hpp"
#include "emulator/runtime/order.hpp"
#include "emulator/runtime/places.hpp"
#include "emulator/runtime/shared.hpp"

namespace kj::emulator {

std::array<const void*, Touch::site_count> touch_sites;
constinit thread_local Horizon horizon;
constinit thread_local bool has_doubtful_write = false;

namespace {

struct Turn {
  Time began_at;
  std::uint64_t block;
};

// Of this launch.
Time launched_at = 0, earlier_work = 0;
PerRunner<std::vector<Turn>> turns;
// By block: its last fence that a strong write has followed.
std::unordered_map<std::uint64_t, Time> released_at;
unsigned sites_used = 0;

enum class Rival { thread, block, kernel };

struct Race {
  Attempt attempt;
  Touch earlier;
  bool wrote;
  Rival rival;
};

struct DoubtfulWrite {
  Race race;
  std::array<std::byte, 64> before;
};
PerRunner<DoubtfulWrite> doubtful;

std::uint64_t block_at(Time time) {
  const RunnerLock lock;
  return std::ranges::upper_bound(turns[runner_at(time)], time, {}, &Turn::began_at)[-1].block;
}

bool is_ordered_in_block(Touch earlier) {
  const Thread& other = block->threads[earlier.thread()];
  const Time met_at = earlier.thread() / 32 == running->number / 32
                          ? std::min(other.warp_synchronized_at, running->warp_synchronized_at)
                          : 0;
  if (earlier.time() < std::max(met_at, other.fenced_at)) return true;
  // A lane's fence also publishes what its warp did before they met.
  const auto lanes = std::span(block->threads).subspan(earlier.thread() / 32 * 32);
  return std::ranges::any_of(lanes | std::views::take(32), [&](const Thread& lane) {
    return earlier.time() <
           std::min({other.warp_synchronized_at, lane.warp_synchronized_at, lane.fenced_at});
  });
}

// Any fence and strong write in the one block, and any later strong read in the other, will do.
bool is_ordered_between_blocks(Touch earlier) {
  const RunnerLock lock;
  const std::uint64_t other = block_at(earlier.time());
  if (other == block->number) return true;
  const auto released = released_at.find(other);
  return released != released_at.end() && released->second > earlier.time() &&
         block->acquired_at > earlier.time();
}

// Two writes in a block are not held to race: its threads may all set one flag, and CUDA defines
// the result. Lanes that share volatile memory count on a lockstep that CUDA no longer promises.
bool can_race_in_shared(Touch earlier, bool wrote, Access access) {
  if (access == Access::atomic) return wrote && !earlier.is_strong();
  if (wrote && is_write(access)) return false;
  return !is_strong(access) || !earlier.is_strong() ||
         earlier.thread() / 32 == running->number / 32;
}

// A plain read beside atomics is how a compare-and-swap loop starts, and a strong read is a poll.
bool can_race_in_global(Touch earlier, bool wrote, Access access, Rival rival) {
  if (rival == Rival::kernel) return !earlier.is_strong() || !is_strong(access);
  if (!wrote || !is_write(access)) return !earlier.is_strong() && !is_strong(access);
  if (rival == Rival::thread) return access == Access::atomic && !earlier.is_strong();
  return !earlier.is_strong() || !is_strong(access);
}

[[noreturn]] void fail_race(const Race& race) {
  const auto [touched, access, caller] = race.attempt;
  const bool in_shared = is_in_shared_space(touched.begin);
  const std::string deed =
      fmt::format("{} of {}", describe(access),
                  in_shared ? describe_shared(touched.begin) : describe_global(touched.begin));
  const std::string other = fmt::format("{} it{}", race.wrote ? "wrote" : "read",
                                        at_text(place_of(touch_sites[race.earlier.site()])));
  const auto fail = [&](Cause cause, const std::string& what) {
    fail_kernel(cause, cudaErrorLaunchFailure, what, race.attempt.caller);
  };
  if (race.earlier.time() == Touch::in_flight) {
    fail(Cause::missing_wait,
         fmt::format("a missing wait: {} races with an asynchronous copy{}", deed,
                     at_text(place_of(touch_sites[race.earlier.site()]))));
  } else if (race.rival == Rival::kernel) {
    fail(Cause::missing_wait,
         fmt::format("a missing wait: {} races with {} on another stream, which {}", deed,
                     unordered_kernel_at(race.earlier.time())->name, other));
  } else if (race.rival == Rival::block) {
    fail(Cause::global_race,
         fmt::format("a race between blocks: {} races with block {}, which {}", deed,
                     to_string(position(block_at(race.earlier.time()), gridDim)), other));
  }
  fail_kernel(in_shared ? Cause::shared_race : Cause::global_race, cudaErrorLaunchFailure,
              fmt::format("a missing barrier: {} races with thread {}, which {}", deed,
                          to_string(block->threads[race.earlier.thread()].index), other),
              caller);
}

void raise(const Race& race) {
  const Range touched = race.attempt.touched;
  const bool is_store = is_write(race.attempt.access) && race.attempt.access != Access::atomic;
  if (!is_store) fail_race(race);
  if (has_doubtful_write) return;
  // The other block may have announced its write and not made it yet.
  if (race.rival == Rival::block) wait_until_alone();
  has_doubtful_write = true;
  doubtful->race = race;
  std::memcpy(doubtful->before.data(), touched.begin,
              std::min(touched.size(), doubtful->before.size()));
}

template <Space space>
void check_pair(Touch earlier, bool wrote, const Attempt& attempt) {
  const Time time = earlier.time();
  if (time == Touch::in_flight) fail_race({attempt, earlier, wrote, Rival::thread});
  const Rival rival = is_of_this_turn(time) ? Rival::thread
                      : time > launched_at  ? Rival::block
                                            : Rival::kernel;
  if (space == Space::shared ? !can_race_in_shared(earlier, wrote, attempt.access)
                             : !can_race_in_global(earlier, wrote, attempt.access, rival)) {
    return;
  }
  const bool is_ordered = rival == Rival::thread  ? is_ordered_in_block(earlier)
                          : rival == Rival::block ? is_ordered_between_blocks(earlier)
                                                  : unordered_kernel_at(time) == nullptr;
  if (!is_ordered) raise({attempt, earlier, wrote, rival});
}

unsigned find_site(const void* caller) {
  unsigned site = usual_site(caller);
  while (touch_sites[site] != caller && touch_sites[site] != nullptr) {
    site = (site + 1) % Touch::site_count;
  }
  return site;
}

}  // namespace

const char* describe(Access access) {
  if (access == Access::atomic) return "an atomic update";
  return is_write(access) ? "a write" : "a read";
}

// When the table is full, a site stands for no line.
unsigned add_site(const void* caller) {
  if (const unsigned known = find_site(caller); touch_sites[known] == caller) return known;
  const RunnerLock lock;
  const unsigned site = find_site(caller);
  if (touch_sites[site] == nullptr && sites_used < Touch::site_count / 4 * 3) {
    touch_sites[site] = caller;
    ++sites_used;
  }
  return site;
}

void start_kernel_races(Time unordered_since) {
  if (host_time > Touch::in_flight / 4 * 3) report_not_emulated("a program that runs this long");
  launched_at = host_time;
  earlier_work = unordered_since;
  for (unsigned number = 0; number < max_runners; ++number) turns[number].clear();
  released_at = {};
  if (sites_used > Touch::site_count / 2 && unordered_since == host_time) {
    touch_sites = {};
    sites_used = 0;
  }
}

// What a block did in its earlier turns is taken as ordered.
void start_turn() {
  horizon = {earlier_work, time_now, time_now};
  if (finds_races()) turns->push_back({time_now, block->number});
}

void synchronize_block() { horizon.barrier = time_now; }

void release_block() {
  if (block->fenced_at <= block->started_at) return;
  const RunnerLock lock;
  released_at[block->number] = block->fenced_at;
}

// Of the reads that are still unordered the oldest is kept: whoever writes next ran after it.
template <Space space>
void record(History* first, const Attempt& attempt) {
  const auto [touched, access, caller] = attempt;
  if (is_write(access)) settle_doubtful_write();
  const std::size_t skipped = reinterpret_cast<std::uintptr_t>(touched.begin) % 4;
  const std::size_t end = skipped + touched.size();
  const unsigned site = site_of(caller);
  for (std::size_t at = skipped; at < end; at = at / 4 * 4 + 4) {
    History& history = first[at / 4];
    const unsigned bytes = ((1U << std::min(end - at, 4 - at % 4)) - 1) << at % 4;
    const auto is_open = [bytes](Touch touch) {
      return !is_plainly_ordered<space>(touch) && (touch.bytes() & bytes) != 0;
    };
    if (is_open(history.write)) check_pair<space>(history.write, true, attempt);
    if (!is_write(access)) {
      if (!is_open(history.read) || supersedes(history.read))
        history.read = make_touch(time_now, bytes, access, site);
      continue;
    }
    if (is_open(history.read)) check_pair<space>(history.read, false, attempt);
    if (space == Space::global || access != Access::atomic) {
      history.write = make_touch(time_now, bytes, access, site);
    }
  }
}

template void record<Space::shared>(History*, const Attempt&);
template void record<Space::global>(History*, const Attempt&);

void judge_doubtful_write() {
  has_doubtful_write = false;
  const Range touched = doubtful->race.attempt.touched;
  const std::size_t bytes = std::min(touched.size(), doubtful->before.size());
  if (std::memcmp(doubtful->before.data(), touched.begin, bytes) != 0) fail_race(doubtful->race);
}

}  // namespace kj::emulator

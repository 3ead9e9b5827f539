#include "emulator/runtime/runners.hpp"

#include <sched.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "emulator/runtime/scheduler.hpp"

namespace kj::emulator {

constinit thread_local unsigned runner = 0;
constinit thread_local Time time_now = 0;
Time host_time = 0;

namespace {

using Clock = std::chrono::steady_clock;

struct Turn {
  std::uint64_t number = 0;  ///< 0 between turns.
  bool is_waiting = false;
};

struct State {
  std::mutex mutex;
  std::condition_variable has_work, has_changed;
  std::function<void()> work;
  unsigned helpers = 0, wanted = 0, busy = 0;
  std::uint64_t recruitments = 0, turns_begun = 0;
  std::array<Turn, max_runners> turns;
  Clock::time_point recruited_at;
  Clock::duration waited{};
  bool is_solo = false, is_abandoned = false;
};

// Never destroyed, since helpers wait on it until the process ends.
State& crew = *new State;
// Without helpers nothing is locked: TSan would take the lock to order the kernel's threads.
bool has_helpers = false;
constinit thread_local bool holds_lock = false;
constinit thread_local bool is_earliest = false;

void help(unsigned number) {
  runner = number;
  std::unique_lock lock(crew.mutex);
  for (std::uint64_t served = 0;;) {
    crew.has_work.wait(lock, [&] { return number <= crew.wanted && served != crew.recruitments; });
    served = crew.recruitments;
    ++crew.busy;
    lock.unlock();
    crew.work();
    lock.lock();
    --crew.busy;
    crew.has_changed.notify_all();
  }
}

void catch_up() {
  time_now = (std::max(time_now, host_time) / max_runners + 1) * max_runners + runner;
}

bool has_earlier_turn() {
  return std::ranges::any_of(crew.turns, [](const Turn& turn) {
    return turn.number != 0 && turn.number < crew.turns[runner].number;
  });
}

bool has_other_running() {
  return std::ranges::any_of(crew.turns, [](const Turn& turn) {
    return turn.number != 0 && !turn.is_waiting && &turn != &crew.turns[runner];
  });
}

// Under the lock. Where blocks mostly wait for each other, one thread is quicker.
void wait_while(bool (*is_held_up)()) {
  if (!is_held_up()) return;
  constexpr std::chrono::milliseconds grace(2);
  const Clock::time_point start = Clock::now();
  crew.turns[runner].is_waiting = true;
  crew.has_changed.notify_all();
  std::unique_lock lock(crew.mutex, std::adopt_lock);
  crew.has_changed.wait(lock, [&] { return !is_held_up(); });
  lock.release();
  crew.turns[runner].is_waiting = false;
  crew.waited += Clock::now() - start;
  if (crew.waited > grace + (start - crew.recruited_at) * crew.wanted * 3 / 4) go_solo();
}

void become_earliest() {
  wait_while(has_earlier_turn);
  catch_up();
  is_earliest = !crew.is_abandoned;
}

}  // namespace

RunnerLock::RunnerLock() : is_outermost_(has_helpers && !holds_lock) {
  if (!is_outermost_) return;
  crew.mutex.lock();
  holds_lock = true;
}

RunnerLock::~RunnerLock() {
  if (is_outermost_) let_go();
}

void RunnerLock::let_go() {
  if (std::exchange(holds_lock, false)) crew.mutex.unlock();
}

Crew::Crew() { crew.is_solo = crew.is_abandoned = false; }

Crew::~Crew() {
  if (!has_helpers) return;
  std::unique_lock lock(crew.mutex);
  crew.wanted = 0;
  crew.has_changed.wait(lock, [] { return crew.busy == 0; });
  has_helpers = false;
}

void Crew::recruit(std::uint64_t most, std::function<void()> work) {
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof cpus, &cpus) != 0) return;
  most = std::min<std::uint64_t>({most, CPU_COUNT(&cpus) - 1U, max_runners - 1});
  if (most == 0) return;
  has_helpers = true;
  const RunnerLock lock;
  try {
    for (; crew.helpers < most; ++crew.helpers) std::thread(help, crew.helpers + 1).detach();
  } catch (const std::system_error&) {
    most = crew.helpers;
  }
  crew.work = std::move(work);
  crew.wanted = most;
  ++crew.recruitments;
  crew.recruited_at = Clock::now();
  crew.waited = {};
  crew.has_work.notify_all();
}

bool is_abandoned() { return crew.is_abandoned; }

bool is_solo() { return crew.is_solo; }

void go_solo() { crew.is_solo = true; }

void begin_turn() {
  crew.turns[runner].number = ++crew.turns_begun;
  is_earliest = false;
  if (crew.is_solo || !has_earlier_turn()) return become_earliest();
  catch_up();
}

void end_turn(bool was_abandoned) {
  crew.turns[runner].number = 0;
  crew.is_abandoned = crew.is_abandoned || was_abandoned;
  host_time = std::max(host_time, time_now);
  if (has_helpers) crew.has_changed.notify_all();
}

void wait_for_earlier_blocks() {
  if (is_earliest || running == nullptr) return;
  {
    const RunnerLock lock;
    become_earliest();
  }
  if (!is_earliest) abandon_kernel();
}

void wait_until_alone() {
  wait_for_earlier_blocks();
  const RunnerLock lock;
  go_solo();
  wait_while(has_other_running);
}

}  // namespace kj::emulator

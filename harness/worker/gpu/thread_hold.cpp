#include "worker/gpu/thread_hold.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <filesystem>
#include <string>
#include <thread>

#include "base/system/clock.hpp"
#include "base/system/cpu_clock.hpp"
#include "worker/protocol.hpp"

namespace kj::device {
namespace {

constexpr int hold_signal = SIGPWR;  // No library uses it, and it does not queue up.
constexpr double idle_slack_s = 2e-3;

// The main thread is taken to be stuck after this many looks at it. The worker is stopped between
// requests, which can make one look long, but not all of them.
constexpr int looks_until_stuck = 20;
constexpr useconds_t look_interval_us = 10'000;
constexpr useconds_t let_go_us = 100;

// Odd while threads are to wait. A waiting thread goes on as soon as it changes.
std::atomic<unsigned> phase = 0;

bool is_holding(unsigned value) { return value % 2 == 1; }

void wait_while_phase_is(unsigned value) {
  while (phase == value) syscall(SYS_futex, &phase, FUTEX_WAIT_PRIVATE, value, nullptr);
}

void advance_phase(unsigned steps) {
  phase += steps;
  syscall(SYS_futex, &phase, FUTEX_WAKE_PRIVATE, INT_MAX);
}

void wait_for_release(int /*signal*/) {
  const int saved = errno;
  if (const unsigned now = phase; is_holding(now)) wait_while_phase_is(now);
  errno = saved;
}

// 0 once the thread has ended.
double cpu_time_s(pid_t thread) {
  // What pthread_getcpuclockid computes, for a thread known only by its id.
  return cpu_clock_s(static_cast<clockid_t>(~static_cast<unsigned>(thread) << 3 | 6));
}

}  // namespace

ThreadHold::ThreadHold() {
  cpu_clock_tick_s();  // It is measured once, and not between two readings.
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &usual_mask_);
  std::thread(&ThreadHold::break_deadlocks, this, gettid()).detach();
  pthread_sigmask(SIG_SETMASK, &usual_mask_, nullptr);
  trusted_ = others();
}

bool ThreadHold::hold() {
  std::set<pid_t> threads = others();
  const bool has_threads = !threads.empty();
  if (!is_holding(phase)) {
    struct sigaction action{};
    action.sa_handler = wait_for_release;
    action.sa_flags = SA_RESTART;
    sigfillset(&action.sa_mask);
    sigaction(hold_signal, &action, nullptr);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&action.sa_mask, fault);
    pthread_sigmask(SIG_BLOCK, &action.sa_mask, &usual_mask_);
    advance_phase(1);
  }
  {
    const std::scoped_lock lock(held_lock_);
    held_.swap(threads);
  }
  signal_held();
  return has_threads;
}

// A thread that takes the signal runs none of its own code after it has been sent, so there is
// nothing to wait for.
void ThreadHold::confirm() {
  hold();
  let_go_s_ = 0;
  cpu_times_s_.clear();
  for (const pid_t thread : held_) cpu_times_s_[thread] = cpu_time_s(thread);
}

void ThreadHold::require_idle() const {
  // Entering the handler may be charged a whole tick, and so may being resumed.
  const double slack_s = idle_slack_s + 2 * cpu_clock_tick_s() + let_go_s_;
  for (const pid_t thread : others()) {
    const auto known = cpu_times_s_.find(thread);
    if (cpu_time_s(thread) > (known == cpu_times_s_.end() ? 0 : known->second) + slack_s)
      throw Refusal{Status::violation, "a thread of its own ran while the clock was stopped"};
  }
}

void ThreadHold::release() {
  if (!is_holding(phase)) return;
  advance_phase(1);
  pthread_sigmask(SIG_SETMASK, &usual_mask_, nullptr);
}

std::set<pid_t> ThreadHold::others() const {
  std::set<pid_t> threads;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/task")) {
    const pid_t thread = std::stoi(entry.path().filename());
    if (!trusted_.contains(thread)) threads.insert(thread);
  }
  return threads;
}

void ThreadHold::signal_held() {
  const std::scoped_lock lock(held_lock_);
  for (const pid_t thread : held_) tgkill(getpid(), thread, hold_signal);
}

// A thread may be caught while it has a lock of the driver's, of malloc or of stdio, which the main
// thread then waits for. All are let go for a moment, until it gets on. This takes no such lock.
void ThreadHold::break_deadlocks(pid_t main_thread) {
  for (int still_looks = 0;;) {
    if (const unsigned now = phase; !is_holding(now)) wait_while_phase_is(now);
    const unsigned before = phase;
    const double before_s = cpu_time_s(main_thread);
    usleep(look_interval_us);
    const bool is_still = phase == before && cpu_time_s(main_thread) == before_s;
    still_looks = is_still ? still_looks + 1 : 0;
    if (still_looks < looks_until_stuck) continue;
    still_looks = 0;
    const double start_s = now_s();
    advance_phase(2);
    usleep(let_go_us);
    signal_held();
    let_go_s_ += now_s() - start_s;
  }
}

}  // namespace kj::device

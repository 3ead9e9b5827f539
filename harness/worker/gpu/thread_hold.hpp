// The worker must run, off the clock, to copy tensors to and from the device. Meanwhile the
// solution's threads wait in a signal handler, and its own signal handlers are blocked, so that it
// can neither start on the next inputs nor finish the last outputs.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <csignal>
#include <map>
#include <mutex>
#include <set>

namespace kj::device {

/// There is one, which lasts as long as the worker.
class ThreadHold {
 public:
  /// The threads that exist now, which are the driver's and the harness's, are never held.
  ThreadHold();

  /// Tells the others to wait. False if there are none.
  bool hold();
  /// Does so again, for any that has started since, and notes how long each has worked.
  void confirm();
  /// Throws a Refusal if one has worked since confirm(), as one that blocks the signal can.
  void require_idle() const;
  void release();

 private:
  [[nodiscard]] std::set<pid_t> others() const;
  void signal_held();
  [[noreturn]] void break_deadlocks(pid_t main_thread);

  std::set<pid_t> trusted_;
  std::mutex held_lock_;
  std::set<pid_t> held_;
  std::map<pid_t, double> cpu_times_s_;
  std::atomic<double> let_go_s_ = 0;  ///< By break_deadlocks, since confirm().
  sigset_t usual_mask_{};
};

}  // namespace kj::device

// How long a sample waited for CPUs that other programs had, by the scheduler's own account.
#pragma once

#include <sys/types.h>

#include <map>
#include <vector>

namespace kj {

/// How much of `seconds` a group lost, whose members each waited so long. The two longest waits are
/// taken as independent: a sum would count the time twice in which both waited.
double joint_wait_s(std::vector<double> waits_s, double seconds);

class Contention {
 public:
  /// Before the clock starts, on the thread that holds it. `worker` is stopped.
  explicit Contention(pid_t worker);

  /// As soon as the clock has stopped, at `seconds`. 0 where the kernel keeps no such account.
  [[nodiscard]] double waited_s(double seconds) const;

 private:
  struct Account {
    double ran_s = 0, waited_s = 0;
  };

  static Account account_of(pid_t process, pid_t thread);
  [[nodiscard]] Account since_start(pid_t process, pid_t thread) const;

  pid_t worker_;
  double cpu_time_s_;
  std::map<pid_t, Account> at_start_;
};

}  // namespace kj

#include "running/contention.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "system/files.hpp"
#include "system/process_group.hpp"

namespace kj {

Contention::Contention(pid_t worker) : worker_(worker), cpu_time_s_(cpu_time_s(worker)) {
  for (const pid_t thread : threads_of(worker)) at_start_[thread] = account_of(worker, thread);
  at_start_[gettid()] = account_of(getpid(), gettid());
}

double Contention::waited_s(double seconds, int cpus) const {
  const Account judge = since_start(getpid(), gettid());
  const Account main = since_start(worker_, worker_);
  double waited_s = main.waited_s;
  for (const auto& [thread, account] : at_start_) {
    if (thread != worker_ && thread != gettid()) waited_s += since_start(worker_, thread).waited_s;
  }
  // The judge shares the main thread's CPU, and may wait for as long as that thread runs or waits.
  waited_s += std::max(judge.waited_s - main.ran_s - main.waited_s, 0.0);
  // Threads that outnumber the CPUs wait for each other, which is the solution's own doing.
  return std::max(std::min(waited_s, cpus * seconds - (cpu_time_s(worker_) - cpu_time_s_)), 0.0);
}

Contention::Account Contention::account_of(pid_t process, pid_t thread) {
  double ran_ns = 0, waited_ns = 0;
  std::istringstream(read_if_present(fmt::format("/proc/{}/task/{}/schedstat", process, thread))) >>
      ran_ns >> waited_ns;
  return {1e-9 * ran_ns, 1e-9 * waited_ns};
}

Contention::Account Contention::since_start(pid_t process, pid_t thread) const {
  const Account now = account_of(process, thread);
  const Account before = at_start_.contains(thread) ? at_start_.at(thread) : now;
  return {std::max(now.ran_s - before.ran_s, 0.0), std::max(now.waited_s - before.waited_s, 0.0)};
}

}  // namespace kj

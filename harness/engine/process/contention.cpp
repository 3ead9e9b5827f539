#include "engine/process/contention.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "base/system/files.hpp"
#include "base/system/process_group.hpp"

namespace kj {

double joint_wait_s(std::vector<double> waits_s, double seconds) {
  std::ranges::sort(waits_s, std::greater{});
  waits_s.resize(2);
  const auto free_share = [&](double wait_s) { return 1 - std::min(wait_s / seconds, 1.0); };
  return seconds > 0 ? seconds * (1 - free_share(waits_s[0]) * free_share(waits_s[1])) : 0;
}

Contention::Contention(pid_t worker) : worker_(worker), cpu_time_s_(cpu_time_s(worker)) {
  for (const pid_t thread : threads_of(worker)) at_start_[thread] = account_of(worker, thread);
  at_start_[gettid()] = account_of(getpid(), gettid());
}

double Contention::waited_s(double seconds) const {
  const Account judge = since_start(getpid(), gettid());
  struct Thread {
    Account account;
    int cpu = 0;
  };
  std::map<pid_t, Thread> threads;
  std::map<int, double> ran_on_s;
  double newcomers_ran_s = cpu_time_s(worker_) - cpu_time_s_;
  for (const auto& [id, at_start] : at_start_) {
    if (id == gettid()) continue;
    const Thread& thread = threads[id] = {since_start(worker_, id), last_cpu_of(worker_, id)};
    ran_on_s[thread.cpu] += thread.account.ran_s;
    newcomers_ran_s -= thread.account.ran_s;
  }
  std::vector<double> waits_s;
  for (const auto& [id, thread] : threads) {
    const auto [ran_s, waited_s] = thread.account;
    // Threads that outnumber the CPUs wait for each other, which is the solution's own doing.
    const double siblings_ran_s = ran_on_s[thread.cpu] - ran_s + std::max(newcomers_ran_s, 0.0);
    // The judge shares the main thread's CPU, and may wait as long as that thread runs or waits.
    const double judge_s = id == worker_ ? std::max(judge.waited_s - ran_s - waited_s, 0.0) : 0;
    waits_s.push_back(std::max(waited_s + judge_s - siblings_ran_s, 0.0));
  }
  return joint_wait_s(waits_s, seconds);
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

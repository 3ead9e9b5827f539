// Which CPUs a thread may run on. Thread 0 is the calling one.
#pragma once

#include <sched.h>

#include <vector>

namespace kj {

using Cpus = std::vector<int>;

inline Cpus affinity(pid_t thread = 0) {
  cpu_set_t mask;
  Cpus cpus;
  if (sched_getaffinity(thread, sizeof mask, &mask) != 0) return cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &mask)) cpus.push_back(cpu);
  }
  return cpus;
}

inline cpu_set_t mask_of(const Cpus& cpus) {
  cpu_set_t mask;
  CPU_ZERO(&mask);
  for (const int cpu : cpus) CPU_SET(cpu, &mask);
  return mask;
}

inline void set_affinity(const Cpus& cpus, pid_t thread = 0) {
  const cpu_set_t mask = mask_of(cpus);
  sched_setaffinity(thread, sizeof mask, &mask);
}

/// Keeps the calling thread on one CPU while it lives.
class Pinned {
 public:
  explicit Pinned(int cpu) { set_affinity({cpu}); }
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;
  ~Pinned() { set_affinity(before_); }

 private:
  Cpus before_ = affinity();
};

}  // namespace kj

#pragma once

#include <ctime>

namespace kj {

/// Seconds on a clock of CPU time. 0 if its thread or process has ended.
inline double cpu_clock_s(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

/// The step in which CPU time is charged: under a microsecond on Linux, and 10 ms under gVisor,
/// which charges a whole tick to whatever is running when it falls.
inline double cpu_clock_tick_s() {
  static const double tick_s = [] {
    const auto next_step_s = [] {
      const double before_s = cpu_clock_s(CLOCK_THREAD_CPUTIME_ID);
      double after_s = before_s;
      while (after_s == before_s) after_s = cpu_clock_s(CLOCK_THREAD_CPUTIME_ID);
      return after_s - before_s;
    };
    const double first_s = next_step_s();  // An interrupt may lengthen one step.
    const double second_s = next_step_s();
    return first_s < second_s ? first_s : second_s;
  }();
  return tick_s;
}

}  // namespace kj

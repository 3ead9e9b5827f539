// Deals work among threads that may start late or run slowly.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

namespace kj {

/// Calls `body(thread)` once for each thread, and spares a single one the cost of OpenMP.
template <class Body>
void on_threads(int threads, const Body& body) {
  if (threads == 1) return body(0);
#pragma omp parallel for num_threads(threads) schedule(static, 1)
  for (int thread = 0; thread < threads; ++thread) body(thread);
}

/// Calls `body(thread, task)` for each task. Tasks start in order, so one may wait for an earlier.
template <class Body>
void for_each_task(int threads, std::int64_t tasks, const Body& body) {
  if (threads == 1 || tasks == 1) {
    for (std::int64_t task = 0; task < tasks; ++task) body(0, task);
    return;
  }
  std::atomic<std::int64_t> next = 0;
  on_threads(threads, [&](int thread) {
    for (std::int64_t task = next++; task < tasks; task = next++) body(thread, task);
  });
}

/// Runs of the numbers below a count, taken as they are needed. The first are long, so that each
/// thread reads on through memory, and the last are short, so that all end together.
class Shares {
 public:
  Shares(std::int64_t count, int threads)
      : count_(count),
        threads_(threads),
        shortest_(std::max<std::int64_t>(count / 64 / threads, 1)) {}

  /// Calls `body(begin, end)` for each run that this thread gets, until all are taken.
  template <class Body>
  void take_runs(const Body& body) {
    for (Run run = take(); run.begin < run.end; run = take()) body(run.begin, run.end);
  }

 private:
  struct Run {
    std::int64_t begin, end;
  };

  // Empty when all are taken.
  Run take() {
    Run run{next_.load(std::memory_order_relaxed), 0};
    do {
      const std::int64_t left = count_ - run.begin;
      const std::int64_t wanted = threads_ == 1 ? left : std::max(left / 2 / threads_, shortest_);
      run.end = run.begin + std::min(wanted, left);
    } while (!next_.compare_exchange_weak(run.begin, run.end, std::memory_order_relaxed));
    return run;
  }

  std::int64_t count_, threads_, shortest_;
  std::atomic<std::int64_t> next_ = 0;
};

}  // namespace kj

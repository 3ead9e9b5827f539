// Deals a range of work among threads that may start late or run slowly.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

namespace kj {

/// Runs of the numbers below a count, taken as they are needed. The first are long, so that each
/// thread reads on through memory, and the last are short, so that all end together.
class Shares {
 public:
  struct Run {
    std::int64_t begin, end;
  };

  Shares(std::int64_t count, int threads)
      : count_(count),
        threads_(threads),
        shortest_(std::max<std::int64_t>(count / 64 / threads, 1)) {}

  /// Empty when all are taken.
  Run take() {
    Run run{next_.load(std::memory_order_relaxed), 0};
    do {
      const std::int64_t left = count_ - run.begin;
      const std::int64_t wanted = threads_ == 1 ? left : std::max(left / 2 / threads_, shortest_);
      run.end = run.begin + std::min(wanted, left);
    } while (!next_.compare_exchange_weak(run.begin, run.end, std::memory_order_relaxed));
    return run;
  }

 private:
  std::int64_t count_, threads_, shortest_;
  std::atomic<std::int64_t> next_ = 0;
};

}  // namespace kj

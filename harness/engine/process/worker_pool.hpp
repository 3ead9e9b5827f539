// Hands out workers, and keeps those that are slow to start.
#pragma once

#include <any>
#include <map>
#include <memory>
#include <vector>

#include "engine/process/worker.hpp"
#include "kjudge/problem.hpp"
#include "model/types/solution.hpp"

namespace kj {

/// A compiled CPU solution gets a fresh process for every case. Those that are slow to start serve
/// case after case until they fail or the pool goes.
class WorkerPool {
 public:
  /// With `reuses_workers`, a trusted solution has one such process, whatever the worker's number.
  explicit WorkerPool(Settings settings, bool reuses_workers = false)
      : settings_(std::move(settings)), reuses_workers_(reuses_workers) {}

  [[nodiscard]] const Settings& settings() const { return settings_; }

  /// For the inputs of later cases. No worker knows the seed, so all may stay.
  void reseed(std::uint64_t seed) { settings_.seed = seed; }

  std::shared_ptr<Worker> get(const Problem& problem, const Solution& solution, int number);

  /// Saves time by starting side by side the shipped workers that get() would keep, with numbers
  /// from `first` to `last`. All are stopped when it returns.
  void start_together(const Problem& problem, const std::vector<const Solution*>& solutions,
                      int first, int last);

  /// Keeps a stopped worker that was started elsewhere, with the same settings, as number 0.
  void adopt(const Solution& solution, std::unique_ptr<Worker> worker) {
    kept_[key_of(solution, 0)] = std::move(worker);
  }

  /// While this is on, a shipped solution's next fresh process loads as the last one works. It must
  /// be off for timing.
  void load_ahead(bool is_on);

  /// Workers that are kept are the same process if their keys are equal.
  using Key = std::pair<const Solution*, int>;
  [[nodiscard]] Key key_of(const Solution& solution, int number) const {
    return {&solution, reuses_workers_ && solution.is_trusted ? 0 : number};
  }

  std::any backend_state;  ///< What a back end keeps from case to case, such as its ranks.

 private:
  std::unique_ptr<Worker> get_fresh(const Problem& problem, const Solution& solution);

  Settings settings_;
  bool reuses_workers_;
  bool loads_ahead_ = false;
  std::map<const Solution*, std::unique_ptr<Worker>> next_;
  std::map<Key, std::shared_ptr<Worker>> kept_;
};

}  // namespace kj

// Hands out workers, and keeps those that are slow to start.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "engine/process/loading.hpp"

namespace kj {

namespace ranks {
class Crews;
}

/// A compiled solution gets a fresh process for every case. Those that are slow to start serve
/// case after case until they fail or the pool goes.
class WorkerPool {
 public:
  /// A thrifty pool has one such process for each shipped solution, whatever the worker's number.
  explicit WorkerPool(Settings settings, bool is_thrifty = false)
      : settings_(std::move(settings)), is_thrifty_(is_thrifty) {}

  [[nodiscard]] const Settings& settings() const { return settings_; }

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
    return {&solution, is_thrifty_ && solution.is_shipped ? 0 : number};
  }

  std::shared_ptr<ranks::Crews> crews;  ///< The same for ranks, kept by their arenas.

 private:
  std::unique_ptr<Worker> get_fresh(const Problem& problem, const Solution& solution);

  Settings settings_;
  bool is_thrifty_;
  bool loads_ahead_ = false;
  std::map<const Solution*, std::unique_ptr<Worker>> next_;
  std::map<Key, std::shared_ptr<Worker>> kept_;
};

}  // namespace kj

// Starts workers, and keeps those that are slow to start.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "catalog/solutions.hpp"
#include "running/worker.hpp"

namespace kj {

namespace ranks {
class Crews;
}

/// Why start_worker refuses a solution that asks for CUDA tensors and was not set up for them.
inline constexpr std::string_view wrong_device_cause = "it asks for CUDA tensors unexpectedly";

/// A stopped worker that has loaded `solution`. Throws a Failure, marked `at_load`. `memory` is a
/// descriptor for it to inherit.
std::unique_ptr<Worker> start_worker(const Problem& problem, const Solution& solution,
                                     const Settings& settings, int memory = -1);

/// A compiled solution gets a fresh process for every case. An interpreter takes seconds to import
/// its libraries, as a GPU does to make a context, so those serve case after case until they fail
/// or the pool goes.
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

  /// Workers that are kept are the same process if their keys are equal.
  using Key = std::pair<const Solution*, int>;
  [[nodiscard]] Key key_of(const Solution& solution, int number) const {
    return {&solution, is_thrifty_ && solution.is_shipped ? 0 : number};
  }

  std::shared_ptr<ranks::Crews> crews;  ///< The same for ranks, kept by their arenas.

 private:
  Settings settings_;
  bool is_thrifty_;
  std::map<Key, std::shared_ptr<Worker>> kept_;
};

}  // namespace kj

// Checks solutions on one case, on every element.
#pragma once

#include <optional>
#include <vector>

#include "engine/execution/backend.hpp"

namespace kj {

inline constexpr int small_case_calls = 2;

/// What became of one solution on one case.
struct Outcome {
  std::optional<Failure> failure{};
  std::optional<double> error_ratio{};
  Usage usage{};

  /// Runs `step` unless an earlier one has failed, and keeps the Failure that it throws.
  template <class Step>
  void attempt(const Step& step) {
    try {
      if (!failure) step();
    } catch (const Failure& caught) {
      failure = caught;
    }
  }

  /// Ends the prepared solution's work, if it got as far as being one.
  void finish(PreparedSolution* prepared);
};

/// The fills that a timed case is checked with as well, if its inputs are the timed distribution.
Words planted_fills(const Task& task);

/// The fill of its timed rounds. Empty for the case's own.
std::string timed_fill(const Task& task);

/// One outcome for each of `solutions`.
std::vector<Outcome> check_task(const Task& task, const std::vector<const Solution*>& solutions,
                                WorkerPool& pool);

/// Throws a Failure, `skipped`, if `bytes` more would not fit in memory.
void require_memory(std::int64_t bytes);

}  // namespace kj

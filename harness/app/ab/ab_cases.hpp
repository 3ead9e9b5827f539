// The timing of `ab`: each case gets one pair of fresh workers after another, until it is decided.
#pragma once

#include <deque>

#include "app/judging/configurations.hpp"
#include "app/judging/progress.hpp"
#include "base/statistics/sequential.hpp"

namespace kj {

/// One case under one configuration.
struct AbCase {
  const Configuration* configuration;
  const Task* task;
  Results* results;  ///< Those of its checks.
  double threshold;
  Measurement measurement{};
  std::optional<SequentialTest> test{};
  double spent_s = 0;  ///< On the measurements that were finished.

  /// Side 0 is OLD, and side 1 NEW.
  [[nodiscard]] ResultSubject side(int side) const {
    return {*task, configuration->plan.solutions[side], configuration->settings};
  }
  /// Of either side, while it was timed.
  [[nodiscard]] std::optional<Failure> failure() const;
  [[nodiscard]] bool is_open() const { return test && !test->is_decided() && !failure(); }
};

/// Cases of one configuration lie together. False if the budget ended first.
bool time_cases(std::deque<AbCase>& cases, const Job& job, double confidence, double budget_s,
                Progress& progress);

/// About the budget in which each open case would either be `slower` or pass, where `spent_s` did
/// not do.
double budget_to_settle(const std::deque<AbCase>& cases, double spent_s);

}  // namespace kj

// The timing of `ab`: each case gets one pair of fresh workers after another, until it is decided.
#pragma once

#include <deque>

#include "app/judging/progress.hpp"
#include "base/statistics/sequential.hpp"
#include "engine/configurations.hpp"
#include "model/reports/comparisons.hpp"

namespace kj {

/// One case under one configuration.
struct AbCase {
  const ranks::Configuration* configuration;
  const Task* task;
  std::array<std::size_t, 2> results;  ///< OLD's and NEW's, in the report.
  double threshold;
  std::vector<Timed> timed = std::vector<Timed>(2);
  std::optional<SequentialTest> test{};
  double spent_s = 0;  ///< On the measurements that were finished.

  [[nodiscard]] bool is_open() const {
    return test && !test->is_decided() && !timed[0].failure && !timed[1].failure;
  }
};

/// Cases of one configuration lie together. False if the budget ended first.
bool time_cases(std::deque<AbCase>& cases, const Job& job, double confidence, double budget_s,
                Progress& progress);

/// About the budget in which each open case would either be `slower` or pass, where `spent_s` did
/// not do.
double budget_to_settle(const std::deque<AbCase>& cases, double spent_s);

}  // namespace kj

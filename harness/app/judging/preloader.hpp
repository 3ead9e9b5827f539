// Lets the interpreters of the next problem import their libraries while this one is checked.
#pragma once

#include <map>

#include "app/judging/job.hpp"
#include "engine/process/worker_pool.hpp"

namespace kj {

/// Only shipped solutions get one, and only in a problem's first configuration.
class Preloader {
 public:
  /// `plans` are judged in order.
  Preloader(const Job& job, std::span<const ProblemPlan> plans) : job_(job), plans_(plans) {}

  /// Gives `pool` the workers that were started for `plan`, and starts those of the plan after it.
  void move_on(const ProblemPlan& plan, WorkerPool& pool);
  /// Waits until those have loaded and are stopped.
  void finish();

 private:
  void begin(const ProblemPlan& next);

  const Job& job_;
  std::span<const ProblemPlan> plans_;
  const Problem *current_ = nullptr, *next_ = nullptr;
  Settings settings_;
  std::vector<std::pair<Solution, std::unique_ptr<Worker>>> loading_;
  std::map<std::pair<const Problem*, std::string>, std::unique_ptr<Worker>> loaded_;
};

}  // namespace kj

// One fresh worker for each solution, on memory of their own, through all their rounds.
#pragma once
#include "engine/execution/backend.hpp"
#include "engine/timing/measure.hpp"

namespace kj {

struct TrialPlan {
  const Task& task;
  const Backend& backend;
  const Sampling& sampling;
  const Stopping& stopping;
  int worker;  ///< Its number. Worker 0 comes first, and sizes the batches.
  double rough_s;
  /// Returns the time of a call below which a sample is checked whole.
  std::function<double(int round)> begin_round;
};

/// Adds to each of `timed` its samples, or its failure.
void play_trial(const TrialPlan& plan, std::span<Timed> timed, WorkerPool& pool);

}  // namespace kj

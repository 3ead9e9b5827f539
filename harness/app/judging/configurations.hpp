// The rank and thread counts that a problem is judged under.
#pragma once

#include <vector>

#include "app/judging/job.hpp"

namespace kj {

/// Some of a problem's cases, under one Settings.
struct Configuration {
  Settings settings;
  ProblemPlan plan;
};

/// Without --ranks: one for each GPU that a built solution can use, or else 2; but 1 without MPI.
int default_ranks(const Job& job, const Solution& solution);

/// One for each rank count and thread count. A case with its own "ranks" runs on that count alone,
/// and a problem that is not distributed runs in one process on this machine.
std::vector<Configuration> configurations_of(const Job& job, const ProblemPlan& plan);

}  // namespace kj

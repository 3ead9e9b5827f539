// Makes the solutions of a plan ready to run.
#pragma once

#include "app/judging/job.hpp"
#include "app/judging/progress.hpp"
#include "model/reports/report.hpp"

namespace kj {

/// Compiles it if need be, and finds its device.
void build_for(Solution& solution, const Problem& problem, const Job& job);

SolutionInfo describe_solution(const Problem& problem, const Solution& solution);

/// Builds every solution of the plan.
void build_solutions(const Job& job, ProblemPlan& plan, Progress& progress);

}  // namespace kj

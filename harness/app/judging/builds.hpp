// Makes the solutions of a plan ready to run.
#pragma once

#include "app/judging/job.hpp"
#include "app/judging/progress.hpp"
#include "model/reports/report.hpp"

namespace kj {

/// Of a named solution for another device.
inline constexpr const char* left_out_cause = "--device leaves it out";

/// Compiles it if need be, and finds its device.
void build_for(Solution& solution, const Problem& problem, const Job& job);

SolutionInfo describe_solution(const Problem& problem, const Solution& solution);

/// Builds every solution of the plan, and takes out those that the job has no use for.
void build_solutions(const Job& job, ProblemPlan& plan, Progress& progress);

}  // namespace kj

// A problem's baselines, which set the speed-ups and test the problem itself.
#pragma once

#include "app/judging/job.hpp"
#include "app/judging/progress.hpp"

namespace kj {

/// Built. Speed-ups are over a baseline, and shrinking asks one, even if it was not chosen.
std::vector<Solution> unchosen_baselines(const Job& job, const ProblemPlan& plan);

/// True for a user's problem, unless the job says otherwise.
bool is_self_tested(const Job& job, const ProblemPlan& plan);
/// True if the problem is to blame where this solution is wrong.
bool is_tested_baseline(const Job& job, const Solution& solution);

/// Only the problem's test of itself, on the plan's cases. Throws a ProblemFault.
void test_problem(const Job& job, ProblemPlan plan, Progress& progress);

}  // namespace kj

// Judges one problem: builds its solutions, checks them, and times those that pass.
#pragma once

#include "app/judging/job.hpp"
#include "app/judging/progress.hpp"
#include "model/reports/report.hpp"

namespace kj {

class Preloader;

/// Adds results to `report` as they are finished, so that it is valid whenever this throws.
void judge_problem(const Job& job, ProblemPlan& plan, Report& report, Progress& progress,
                   Preloader* preloader = nullptr);

}  // namespace kj

// The policy of `run`: a fixed number of workers, beside the roofline, for solutions that are
// right.
#pragma once
#include "app/judging/preloader.hpp"
#include "app/judging/progress.hpp"
#include "model/reports/report.hpp"

namespace kj {

/// Adds the problem's results to `report`, which is valid even if this throws.
void judge_problem(const Job& job, ProblemPlan& plan, Report& report, Progress& progress,
                   Preloader* preloader = nullptr);

/// measure(), on the job's schedule and with the floor. `known` are the ceilings measured so far. A
/// solution whose samples were drowned out gets a fault of the machine's.
Measurement measure_on_schedule(const Task& task, const Solutions& solutions, const Job& job,
                                WorkerPool& pool, std::vector<Ceilings>& known,
                                std::function<void(int)> on_round,
                                std::map<const Solution*, double> allowances_s = {});

/// Gives it that fault, unless it has failed already.
void fail_if_drowned_out(Timed& timed);

/// Results::record, with the command that repeats a fault.
Result& record_timed(Results& results, const Job& job, const ResultSubject& subject,
                     const Measurement& measurement, const Solution* baseline);

}  // namespace kj

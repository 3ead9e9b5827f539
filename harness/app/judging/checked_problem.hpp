// One problem's solutions, built and then checked in every configuration. run, tune, ab and rank
// all start here.
#pragma once
#include "app/judging/baselines.hpp"
#include "app/judging/configurations.hpp"
#include "app/judging/preloader.hpp"
#include "app/judging/progress.hpp"
#include "model/reports/report.hpp"

namespace kj {

class CheckedProblem {
 public:
  /// Builds the plan's solutions, and describes them in `report`. All must outlive this object.
  CheckedProblem(const Job& job, ProblemPlan& plan, Report& report, Progress& progress);

  /// Checks every case, and shrinks failures if the job asks for that. Throws a ProblemFault if a
  /// user's problem fails its own test.
  void check(Preloader* preloader = nullptr);

  /// Calls `visit` for each result so far: by configuration, then case, then solution.
  void for_each(const std::function<void(const ResultSubject&, Result&)>& visit);
  /// In the same order, each fault with the command that repeats it.
  std::vector<Result> listed();

  std::vector<Configuration> configurations;
  Results results;
  /// Those of the checks, where timing has a use for their workers.
  std::map<const Configuration*, WorkerPool> pools;

 private:
  void shrink_failures();
  const Solution* baseline_to_test(const ProblemPlan& plan);

  const Job& job_;
  Progress& progress_;
  std::vector<Solution> extra_baselines_;
  std::optional<double> fitting_work_;  ///< See CheckPlan.
};

}  // namespace kj

// One problem's solutions, built and then checked in every configuration. run, ab and rank all
// start here.
#pragma once
#include "app/judging/configurations.hpp"
#include "app/judging/preloader.hpp"
#include "app/judging/progress.hpp"
#include "model/reports/report.hpp"

namespace kj {

class CheckedProblem {
 public:
  /// Builds the plan's solutions, and describes them in `report`. All must outlive this object.
  CheckedProblem(const Job& job, ProblemPlan& plan, Report& report, Progress& progress);

  /// Checks every case, and shrinks failures if the job asks for that.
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

  const Job& job_;
  Progress& progress_;
};

/// Built. Speed-ups are over a baseline, and shrinking asks one, even if it was not chosen.
std::vector<Solution> unchosen_baselines(const Job& job, const ProblemPlan& plan);

}  // namespace kj

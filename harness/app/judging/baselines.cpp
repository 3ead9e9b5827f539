#include "app/judging/baselines.hpp"

#include "app/judging/builds.hpp"
#include "app/judging/configurations.hpp"
#include "catalog/problems/problems.hpp"
#include "catalog/problems/solutions.hpp"
#include "engine/check.hpp"
#include "engine/self_test.hpp"

namespace kj {

std::vector<Solution> unchosen_baselines(const Job& job, const ProblemPlan& plan) {
  std::vector<Solution> baselines;
  for (Solution& solution : trusted_solutions(*plan.problem)) {
    if (solution.role != Role::baseline ||
        std::ranges::count(plan.solutions, solution.name, &Solution::argument) > 0)
      continue;
    build_for(solution, *plan.problem, job);
    if (!solution.unusable) baselines.push_back(solution);
  }
  return baselines;
}

bool is_self_tested(const Job& job, const ProblemPlan& plan) {
  return job.self_test != SelfTest::none && !source_of(*plan.problem).is_built_in;
}

bool is_tested_baseline(const Job& job, const Solution& solution) {
  return solution.name == baseline_name && solution.role == Role::baseline && !solution.is_named &&
         !solution.unusable &&
         (job.self_test == SelfTest::whole || solution.environment.contains(reference_variable));
}

void test_problem(const Job& job, ProblemPlan plan, Progress& progress) {
  if (!is_self_tested(job, plan)) return;
  test_reference(plan, job.settings.seed);
  plan.solutions.clear();
  for (const Solution& baseline : unchosen_baselines(job, plan)) {
    if (!is_tested_baseline(job, baseline)) continue;
    progress.begin("Testing the problem " + plan.problem->name, 0);
    plan.solutions = {baseline};
    const Configuration first = configurations_of(job, plan).at(0);
    WorkerPool pool(first.settings);
    Results unused(nullptr);
    check({.cases = first.plan,
           .suite = job.selection.suite,
           .baseline = first.plan.solutions.data()},
          pool, unused);
  }
}

}  // namespace kj

// Does what `kjudge check --fail-fast` does, for one seed after another with the same workers,
// which saves importing PyTorch again. tools/measure_bounds.py reads what it prints.
//
// Usage: check_seeds PYTHON PROBLEM_FILE FIRST_SEED SEEDS RANDOM_CASES SOLUTION...
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "app/judging/baselines.hpp"
#include "app/judging/builds.hpp"
#include "base/system/machine.hpp"
#include "base/system/reaper.hpp"
#include "catalog/problems/problems.hpp"
#include "engine/check.hpp"
#include "engine/self_test.hpp"

namespace kj {
namespace {

void print_results(const ProblemPlan& plan, Results& results, const Settings& settings) {
  for (const Task& task : plan.tasks) {
    for (const Solution& solution : plan.solutions) {
      const Result& result = *results.find({task, solution, settings});
      const nlohmann::json line{{"seed", settings.seed},
                                {"solution", solution.name},
                                {"case", task.item.name},
                                {"verdict", to_string(result.verdict())},
                                {"cause", result.failure ? result.failure->cause : ""},
                                {"error_ratio", result.error_ratio.value_or(0)}};
      fmt::print("{}\n", line.dump());
    }
  }
}

void check_seeds(const Words& words) {
  start_reaper();
  Project project;
  add_problem_folder(project, words.at(2));
  use_project(project, words[1]);
  Job job;
  job.build.python = words[1];
  job.selection.problems = {project.problems.at(0).name};
  job.selection.solutions.assign(words.begin() + 6, words.end());
  job.selection.random_cases = std::stoi(words.at(5));
  job.settings = {.cpus = find_topology().cpus, .memory_limit_bytes = available_memory_bytes()};

  ProblemPlan plan = make_plans(job.selection, 0).at(0);
  Progress silent = Progress::silent();
  build_solutions(job, plan, silent);
  const std::vector<Solution> baselines = unchosen_baselines(job, plan);
  WorkerPool pool(job.settings);
  for (int i = 0; i < std::stoi(words[4]); ++i) {
    const std::uint64_t seed = std::stoull(words[3]) + i;
    pool.reseed(seed);
    plan.tasks = plan_cases(job.selection, seed).at(0).tasks;
    test_reference(plan, seed);
    Results results(nullptr);
    check({.cases = plan, .stops_at_first_failure = true, .baseline = &baselines.at(0)}, pool,
          results);
    print_results(plan, results, pool.settings());
  }
}

}  // namespace
}  // namespace kj

int main(int count, char** values) {
  try {
    kj::check_seeds({values, values + count});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}

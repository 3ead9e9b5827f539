#include "catalog/selection/plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/system/errors.hpp"
#include "base/system/pattern.hpp"
#include "catalog/problems/case_file.hpp"
#include "catalog/problems/problems.hpp"
#include "catalog/problems/solutions.hpp"
#include "catalog/selection/built_in.hpp"
#include "catalog/selection/scaling.hpp"
#include "catalog/selection/scope_filter.hpp"
#include "catalog/selection/validate.hpp"

namespace kj {
namespace {

ProblemPlan& plan_for(const Problem& problem, std::vector<ProblemPlan>& plans) {
  const auto found = std::ranges::find(plans, &problem, &ProblemPlan::problem);
  return found != plans.end() ? *found : plans.emplace_back(ProblemPlan{&problem});
}

void add_case_files(const Selection& selection, std::vector<ProblemPlan>& plans) {
  const Problem* assumed = plans.size() == 1 ? plans[0].problem : nullptr;
  for (const std::string& file : selection.case_files) {
    for (Task& task : read_case_file(file, assumed)) {
      if (!selection.problems.empty() && !contains(selection.problems, task.problem->name))
        continue;
      if (!ScopeFilter(selection.scope.get(), *task.problem).inside(task.item)) continue;
      plan_for(*task.problem, plans).tasks.push_back(std::move(task));
    }
  }
  const std::string files = join(selection.case_files, ", ");
  if (plans.empty()) throw UsageError(files + ": there is no case inside the scope");
  for (ProblemPlan& plan : plans) {
    number_repeated_names(plan.tasks);
    if (plan.tasks.empty())
      throw UsageError(fmt::format("{}: there is no case for {}{}", files, plan.problem->name,
                                   selection.scope ? " inside the scope" : ""));
  }
}

void scale_down(const Selection& selection, std::vector<Task>& tasks) {
  const auto fits = [&](const Task& task) {
    return !selection.max_bytes || task.input_bytes() + task.output_bytes() <= *selection.max_bytes;
  };
  if (selection.is_timed_only) std::erase_if(tasks, std::not_fn(&Task::is_timed));
  for (Task& task : tasks) {
    if (as_suite(*task.problem) != nullptr) continue;
    if (task.file.empty() && task.expect.empty()) task = scaled_down(std::move(task), fits);
    if (selection.max_work) task = scaled_to_work(std::move(task), *selection.max_work);
  }
}

void apply_filter(const Selection& selection, std::vector<ProblemPlan>& plans) {
  const Pattern filter(*selection.filter, "--filter");
  Words names;
  for (ProblemPlan& plan : plans) {
    for (const Task& task : plan.tasks) names.push_back(task.item.name);
    std::erase_if(plan.tasks, [&](const Task& task) { return !filter.matches(task.item.name); });
  }
  std::erase_if(plans, [](const ProblemPlan& plan) { return plan.tasks.empty(); });
  if (!plans.empty()) return;
  const std::string guess = nearest(*selection.filter, names);
  const bool has_more = selection.case_files.empty() && selection.suite == Suite::quick;
  throw UsageError(fmt::format("--filter '{}' matches no case{}{}", *selection.filter,
                               has_more ? " of the quick suite (--suite full has more)" : "",
                               guess.empty() ? "" : "; did you mean '" + guess + "'?"));
}

void add_solutions(const Selection& selection, std::vector<ProblemPlan>& plans) {
  Words shipped;
  for (ProblemPlan& plan : plans) {
    for (const Solution& solution : trusted_solutions(*plan.problem)) {
      if (!contains(shipped, solution.name)) shipped.push_back(solution.name);
    }
    plan.solutions = choose_solutions(*plan.problem, selection.solutions);
  }
  for (const std::string& argument : selection.solutions) {
    if (!is_path(argument) && !contains(shipped, argument))
      throw UsageError(unknown_name("solution", argument, shipped));
    if (is_path(argument) && plans.size() > 1) {
      throw UsageError(fmt::format("name the one problem that {} solves (one of: {})", argument,
                                   join(problem_names(), ", ")));
    }
  }
  std::erase_if(plans, [](const ProblemPlan& plan) { return plan.solutions.empty(); });
}

}  // namespace

std::vector<ProblemPlan> plan_cases(const Selection& selection, std::uint64_t seed) {
  std::vector<ProblemPlan> plans;
  const bool takes_all = selection.problems.empty() && selection.case_files.empty();
  for (const std::string& name : takes_all ? default_problem_names() : selection.problems)
    plan_for(load_problem(name), plans);
  if (selection.case_files.empty()) {
    const int random_cases = selection.random_cases.value_or(random_case_count(selection.suite));
    for (ProblemPlan& plan : plans)
      plan.tasks = built_in_tasks(*plan.problem, selection.suite, seed, random_cases,
                                  selection.scope.get(), {selection.max_bytes, selection.max_work});
    for (ProblemPlan& plan : plans) scale_down(selection, plan.tasks);
    std::erase_if(plans, [](const ProblemPlan& plan) { return plan.tasks.empty(); });
    if (plans.empty() && selection.is_timed_only)
      throw UsageError("there is no timed case to count (--filter chooses among all the cases)");
    if (plans.empty())
      throw UsageError("no case lies inside the scope: " +
                       scope_text(selection.scope ? *selection.scope : Scope{}));
  } else {
    add_case_files(selection, plans);
  }
  if (selection.filter) apply_filter(selection, plans);
  for (ProblemPlan& plan : plans) {
    for (Task& task : plan.tasks) {
      if (!selection.case_files.empty()) validate_case(task, seed);
      task.precision = selection.precision;
    }
  }
  return plans;
}

std::vector<ProblemPlan> make_plans(const Selection& selection, std::uint64_t seed) {
  std::vector<ProblemPlan> plans = plan_cases(selection, seed);
  add_solutions(selection, plans);
  if (plans.empty()) throw UsageError("there is no solution to judge (give one with --solution)");
  return plans;
}

}  // namespace kj

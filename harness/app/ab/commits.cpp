#include "app/ab/commits.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/ab/projects.hpp"
#include "base/system/pattern.hpp"
#include "catalog/problems/problems.hpp"
#include "catalog/problems/solutions.hpp"

namespace kj {
namespace {

// A build or a solution may read a file of any kind, but only if something names it.
bool differ_only_in_docs(const Commits& commits) {
  const Pattern doc(
      R"((?i)\.(md|markdown|rst|adoc|png|jpe?g|gif|svg|pdf)$|(^|/)(readme|license|changelog|authors|notice)(\.txt)?$)",
      "");
  const auto is_doc = [&](const std::string& file) { return doc.matches(file); };
  if (commits.changed.empty() || !std::ranges::all_of(commits.changed, is_doc)) return false;
  Words names;
  for (const fs::path file : commits.changed) names.push_back(file.filename());
  return std::ranges::all_of(commits.repository.files_that_mention(names, commits.new_side.commit),
                             is_doc);
}

// Without --solution: all but the peers and, unless it is wanted, the baseline.
std::vector<Solution> versions_at(const Commits& commits, const Checkout& side,
                                  const Project& project, const Problem& problem, const Job& job,
                                  bool wants_baseline) {
  const Words& wanted = job.selection.solutions;
  std::vector<Solution> solutions = project_solutions(project, problem.name);
  std::erase_if(solutions, [&](const Solution& solution) {
    return wanted.empty() ? contains(problem.peers, solution.name) ||
                                (!wants_baseline && solution.name == baseline_name)
                          : !contains(wanted, solution.name);
  });
  for (const std::string& argument : wanted) {
    if (!is_path(argument) || !fs::exists(commits.counterpart(argument, side))) continue;
    solutions.push_back(solution_or_refusal(commits.counterpart(argument, side)));
  }
  for (Solution& solution : solutions)
    commits.confine_to(side, solution, job.build.flags, job.build.libraries);
  return solutions;
}

// Whether the `versions` of one side hold what --solution names as `wanted`.
bool is_among(const std::vector<Solution>& versions, const std::string& wanted,
              const Commits& commits, const Checkout& side) {
  return is_path(wanted) ? fs::exists(commits.counterpart(wanted, side))
                         : std::ranges::count(versions, wanted, &Solution::name) > 0;
}

// Empty if a name is in doubt, which it takes the problems themselves to settle.
std::vector<Comparison> all_unchanged(const Commits& commits, const Project& project,
                                      const Job& job) {
  std::vector<Comparison> unchanged;
  const Words& chosen = job.selection.problems;
  Words missing = job.selection.solutions;
  for (const std::string& name : chosen.empty() ? problems_named_by(project) : chosen) {
    const bool is_alone = project_solutions(project, name).size() == 1;
    const auto solutions = versions_at(commits, commits.new_side, project,
                                       {.name = name, .summary = ""}, job, is_alone);
    use_project(project);
    if (!contains(problem_names(), name) || (solutions.empty() && !chosen.empty())) return {};
    std::erase_if(missing, [&](const std::string& wanted) {
      return is_among(solutions, wanted, commits, commits.new_side);
    });
    for (const Solution& solution : solutions)
      unchanged.push_back({.problem = name,
                           .case_name = all_cases,
                           .old_solution = solution.name,
                           .new_solution = solution.name,
                           .outcome = Change::same,
                           .note = "only documentation changed, so nothing was run"});
  }
  if (!missing.empty()) return {};
  return unchanged;
}

Comparison one_sided(const Problem& problem, const Solution& solution, bool is_old) {
  Comparison comparison{.problem = problem.name,
                        .case_name = all_cases,
                        .outcome = is_old ? Change::removed : Change::added};
  (is_old ? comparison.old_solution : comparison.new_solution) = solution.name;
  if (is_old) comparison.old_verdict = Verdict::pass;
  comparison.note = fmt::format("only the {} commit has {}", is_old ? "old" : "new", solution.name);
  return comparison;
}

std::vector<ProblemPlan> plans_at(const Commits& commits, const Checkout& side,
                                  const Project& project, const Job& job, const Words& problems) {
  use_project(project, job.build.python);
  Selection selection = job.selection;
  selection.problems = problems;
  for (std::string& file : selection.case_files) {
    if (const fs::path there = commits.counterpart(file, side); fs::exists(there)) file = there;
  }
  return plan_cases(selection, job.settings.seed);
}

// OLD's files, as NEW's project file lists them, so that mending that file hides no slowdown.
Project listed_as_new(const Commits& commits, const Words& folders, const Selection& selection,
                      const Project& new_project, Comparisons& comparisons) {
  try {
    Project project = project_at(commits, commits.old_side, folders, selection, new_project.file);
    std::erase_if(project.solutions, [](const ProjectSolution& one) {
      return one.build.empty() && !fs::exists(one.file);
    });
    return project;
  } catch (const UsageError& error) {
    comparisons.notes.push_back(std::string("nor does the new project file fit it: ") +
                                error.what());
    return {};
  }
}

// `changed` is the same problem as NEW has it, if that differs.
void add_plans(const ProblemPlan& plan, const ProblemPlan* changed,
               const std::vector<Solution>& before, const std::vector<Solution>& after,
               std::vector<AbPlan>& ab_plans, Comparisons& comparisons) {
  for (const Solution& solution : before) {
    if (const auto same = std::ranges::find(after, solution.name, &Solution::name);
        same != after.end()) {
      ab_plans.push_back(pair_of(plan, solution, *same));
    } else {
      comparisons.cases.push_back(one_sided(*plan.problem, solution, true));
    }
  }
  const ProblemPlan& newest = changed != nullptr ? *changed : plan;
  for (const Solution& solution : after) {
    const bool is_new = std::ranges::count(before, solution.name, &Solution::name) == 0;
    if (is_new) comparisons.cases.push_back(one_sided(*plan.problem, solution, false));
    if (is_new || changed != nullptr)
      ab_plans.push_back({is_new ? AbPlan::Kind::newcomer : AbPlan::Kind::recheck,
                          {newest.problem, newest.tasks, {solution}}});
  }
}

}  // namespace

std::vector<AbPlan> plans_between(const Commits& commits, const Words& folders, Job& job,
                                  Comparisons& comparisons, Progress& progress) {
  Selection& selection = job.selection;
  Project old_project, new_project;
  bool was_broken = false;
  try {
    old_project = project_at(commits, commits.old_side, folders, selection);
  } catch (const UsageError& error) {
    comparisons.notes.push_back(std::string("the old commit's project is broken: ") + error.what());
    was_broken = true;
  }
  try {
    new_project = project_at(commits, commits.new_side, folders, selection);
  } catch (const UsageError& error) {
    comparisons.cases.push_back(breakage(project_file_name, error.what(), was_broken));
    return {};
  }
  if (was_broken)
    old_project = listed_as_new(commits, folders, selection, new_project, comparisons);
  if (differ_only_in_docs(commits)) comparisons.cases = all_unchanged(commits, new_project, job);
  if (!comparisons.cases.empty()) return {};

  const std::optional<ProblemChoice> choice =
      choose_problems(commits, old_project, new_project, job, comparisons, progress);
  if (!choice) return {};
  if (choice->names.empty() && selection.case_files.empty())
    throw UsageError(
        "neither commit has a kjudge.json (add one, or give --problem NAME and --solution PATH)");
  std::vector<ProblemPlan> changed;
  for (const std::string& name : choice->changed) {
    try {
      append(changed, plans_at(commits, commits.new_side, new_project, job, {name}));
    } catch (const UsageError& error) {
      comparisons.notes.push_back(fmt::format("the new {} was not used: {}", name, error.what()));
    }
  }
  const std::vector<ProblemPlan> plans =
      plans_at(commits, commits.old_side, choice->project, job,
               selection.case_files.empty() ? choice->names : selection.problems);
  if (plans.size() > 1 && std::ranges::any_of(selection.solutions, is_path))
    throw UsageError("name the one problem that the file solves, with --problem");

  std::vector<AbPlan> ab_plans;
  Words missing = selection.solutions;
  for (const ProblemPlan& plan : plans) {
    const std::string& name = plan.problem->name;
    const std::size_t old_count = project_solutions(old_project, name).size();
    const bool is_alone =
        (old_count > 0 ? old_count : project_solutions(new_project, name).size()) == 1;
    const auto newer = std::ranges::find_if(
        changed, [&](const ProblemPlan& one) { return one.problem->name == name; });
    const std::vector<Solution> before =
        versions_at(commits, commits.old_side, old_project, *plan.problem, job, is_alone);
    const std::vector<Solution> after =
        versions_at(commits, commits.new_side, new_project, *plan.problem, job, is_alone);
    add_plans(plan, newer == changed.end() ? nullptr : &*newer, before, after, ab_plans,
              comparisons);
    std::erase_if(missing, [&](const std::string& wanted) {
      return is_among(before, wanted, commits, commits.old_side) ||
             is_among(after, wanted, commits, commits.new_side);
    });
  }
  job.build.flags = job.build.libraries = {};
  if (!missing.empty()) throw UsageError("neither commit has " + join(missing, " or "));
  if (ab_plans.empty() && comparisons.cases.empty())
    throw UsageError(
        "neither commit has a solution (list one in kjudge.json, or give --solution PATH)");
  return ab_plans;
}

}  // namespace kj

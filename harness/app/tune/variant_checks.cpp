#include "app/tune/variant_checks.hpp"

#include <algorithm>

#include "app/judging/problem_run.hpp"

namespace kj {
namespace {

// They share each case's answers, but a Python variant's process stays until its group is done.
constexpr std::size_t checked_together = 8;

}  // namespace

void check_variants(const Job& job, const ProblemPlan& cases, const std::vector<Variant>& variants,
                    Report& report, Progress& progress) {
  // One that did not build has no device, and would keep the others' cases from being scaled.
  std::vector<ProblemPlan> groups;
  ProblemPlan unusable{cases.problem, cases.tasks};
  for (const Variant& variant : variants) {
    if (variant.solution.unusable) {
      unusable.solutions.push_back(variant.solution);
      continue;
    }
    if (groups.empty() || groups.back().solutions.size() == checked_together)
      groups.push_back({cases.problem, cases.tasks});
    groups.back().solutions.push_back(variant.solution);
  }
  Job checking = job;
  checking.timed = false;
  checking.stop_at_first_failure = true;
  checking.counting = Counting::if_emulated;
  checking.shrink_folder.clear();
  for (ProblemPlan& group : groups) {
    judge_problem(checking, group, report, progress);
    checking.self_test = SelfTest::none;
  }
  // Every case would say the same.
  unusable.tasks.resize(1, cases.tasks[0]);
  checking.self_test = SelfTest::none;
  Progress silent = Progress::silent();
  if (!unusable.solutions.empty()) judge_problem(checking, unusable, report, silent);
  for (Result& result : report.results) {
    add_flags_to_repeat(result,
                        *std::ranges::find(variants, result.solution,
                                           [](const Variant& one) { return one.solution.name; }));
  }
}

void add_flags_to_repeat(Result& result, const Variant& variant) {
  if (!result.repeat.empty()) result.repeat += " --flags " + shell_word(variant.flags());
}

bool is_right(const Report& report, const std::string& variant) {
  return std::ranges::count(report.results, variant, &Result::solution) > 0 &&
         std::ranges::none_of(report.results, [&](const Result& result) {
           return result.solution == variant &&
                  (is_fault(result.verdict()) || result.is_machine_fault());
         });
}

}  // namespace kj

#include "app/judging/tour.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "catalog/problems/problems.hpp"

namespace kj {

bool is_tour(const Selection& chosen) {
  return chosen.problems.empty() && chosen.solutions.empty() && chosen.case_files.empty() &&
         chosen.suite == Suite::quick && !chosen.filter && !chosen.random_cases && !chosen.scope &&
         !chosen.max_bytes && !chosen.max_work;
}

void shorten_for_tour(ProblemPlan& plan) {
  constexpr int kept_random_cases = 10;
  constexpr std::int64_t largest_checked_bytes = 128 << 10;
  if (!source_of(*plan.problem).is_built_in) return;
  // Compiling would take longer than the rest of the tour.
  std::erase_if(plan.solutions, [](const Solution& one) { return one.compiles; });
  const auto is_large_benchmark = [](const Task& task) {
    return task.kind == CaseKind::benchmark && !task.item.name.starts_with("small-");
  };
  const std::string kept = std::ranges::min_element(plan.tasks, {}, [&](const Task& task) {
                             return std::pair(!is_large_benchmark(task), task.needed_bytes());
                           })->item.name;
  int random_cases = 0;
  std::erase_if(plan.tasks, [&](const Task& task) {
    if (task.kind == CaseKind::benchmark) return is_large_benchmark(task) && task.item.name != kept;
    if (task.needed_bytes() > largest_checked_bytes) return true;
    return task.kind == CaseKind::random && ++random_cases > kept_random_cases;
  });
}

void fold_skipped(const ProblemPlan& plan, std::vector<Result>& results) {
  for (const Solution& solution : plan.solutions) {
    const auto is_its = [&](const Result& result) {
      return result.problem == plan.problem->name && result.solution == solution.name;
    };
    const auto first = std::ranges::find_if(results, is_its);
    const auto is_skipped_alike = [&](const Result& result) {
      return result.verdict() == Verdict::skipped && !result.is_machine_fault() &&
             result.failure->cause == first->failure->cause;
    };
    if (first == results.end() ||
        !std::ranges::all_of(results | std::views::filter(is_its), is_skipped_alike))
      continue;
    first->case_name = first->case_hash = "";
    results.erase(std::remove_if(first + 1, results.end(), is_its), results.end());
  }
}

}  // namespace kj

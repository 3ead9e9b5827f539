#include "report/analysis/changes.hpp"

namespace kj {

Comparison blank_comparison(const Result* old_result, const Result* new_result) {
  const Result& any = new_result != nullptr ? *new_result : *old_result;
  Comparison comparison{.problem = any.problem,
                        .case_name = any.case_name,
                        .device = any.device,
                        .threads = any.threads,
                        .ranks = any.ranks,
                        .can_fail_run = any.can_fail_run};
  if (old_result != nullptr) {
    comparison.old_solution = old_result->solution;
    comparison.old_verdict = old_result->verdict();
    comparison.old_s = old_result->time ? old_result->time->seconds.median : 0;
  }
  if (new_result != nullptr) {
    comparison.new_solution = new_result->solution;
    comparison.new_verdict = new_result->verdict();
    comparison.new_s = new_result->time ? new_result->time->seconds.median : 0;
  }
  return comparison;
}

std::optional<Comparison> compare_verdicts(const Result* old_result, const Result* new_result) {
  Comparison comparison = blank_comparison(old_result, new_result);
  if (new_result != nullptr && new_result->failure) comparison.note = new_result->failure->cause;
  for (const Result* side : {new_result, old_result}) {
    if (side == nullptr || !side->is_machine_fault() || new_result == nullptr ||
        is_fault(new_result->verdict()))
      continue;
    comparison.note = side->failure->cause;
    return comparison;
  }
  if (old_result == nullptr || new_result == nullptr) {
    comparison.outcome = old_result == nullptr ? Change::added : Change::removed;
  } else if (!old_result->failure) {
    if (!new_result->failure) return std::nullopt;
    comparison.outcome = Change::newly_failing;
  } else if (!new_result->failure) {
    comparison.outcome = Change::fixed;
  } else {
    if (!is_fault(new_result->verdict())) return std::nullopt;
    comparison.outcome =
        is_fault(old_result->verdict()) ? Change::still_failing : Change::newly_failing;
  }
  return comparison;
}

Change change_of_ratio(const Estimate& ratio, double threshold) {
  const double most = 1 + threshold;
  if (ratio.low > 1 && ratio.median > most) return Change::slower;
  if (ratio.high < 1 && ratio.median < 1 / most) return Change::faster;
  return ratio.low >= 1 / most && ratio.high <= most ? Change::same : Change::unsure;
}

}  // namespace kj

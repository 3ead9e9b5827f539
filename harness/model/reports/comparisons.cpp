#include "model/reports/comparisons.hpp"

namespace kj {

bool fails_gate(const Comparison& comparison, const Comparisons& all) {
  if (!comparison.can_fail_run) return false;
  const auto is_at_fault = [](std::optional<Verdict> verdict) {
    return verdict && is_fault(*verdict);
  };
  switch (comparison.outcome) {
    case Change::newly_failing:
    case Change::slower:
    case Change::worse: return true;
    case Change::removed: return comparison.old_verdict == Verdict::pass;
    case Change::unsure: return all.unsure_fails;
    default:
      return is_at_fault(comparison.new_verdict) &&
             (all.is_paired || !is_at_fault(comparison.old_verdict));
  }
}

bool is_undecided(const Comparison& comparison, const Comparisons& all) {
  const double most = tolerated_ratio(comparison.threshold) * (all.is_paired ? 1 : 1 + widest_same);
  return comparison.can_fail_run && comparison.outcome == Change::unsure &&
         !(comparison.ratio && comparison.ratio->high <= most);
}

}  // namespace kj

#include "report/views/headline.hpp"

#include "model/reports/conclusion.hpp"
#include "report/views/comparison_view.hpp"
#include "report/views/evaluation_view.hpp"
#include "report/views/leaderboard_view.hpp"
#include "report/views/summary.hpp"
#include "report/views/tuning_view.hpp"

namespace kj {
namespace {

std::string summary_of(const Report& report, bool is_failed) {
  if (report.evaluation) return evaluation_tally(*report.evaluation);
  if (report.tuning) return tuning_tally(*report.tuning);
  if (report.leaderboard) return leaderboard_tally(*report.leaderboard);
  if (!report.comparisons) return result_tally(report.results);
  const Comparisons& gate = *report.comparisons;
  const bool is_gates =
      std::ranges::any_of(gate.cases, [&](const Comparison& one) { return fails_gate(one, gate); });
  return is_failed && !is_gates ? result_tally(report.results) : gate_tally(gate);
}

}  // namespace

Cell headline_of(const Report& report) {
  const Conclusion conclusion = conclusion_of(report);
  const std::string summary = summary_of(report, conclusion.verdict == RunVerdict::fail);
  if (conclusion.verdict == RunVerdict::fail) return {"Failed: " + summary, Tone::bad};
  if (conclusion.verdict == RunVerdict::inconclusive)
    return {"Inconclusive: " + summary, Tone::warning};
  return {(conclusion.is_partial ? "Passed in part: " : "Passed: ") + summary, Tone::good};
}

}  // namespace kj

#include "model/reports/sections.hpp"

#include "model/reports/comparisons.hpp"
#include "model/reports/conclusion.hpp"
#include "model/reports/leaderboard.hpp"
#include "model/types/sandbox_info.hpp"
#include "model/types/scope.hpp"

namespace kj {

void write_sections(JsonOut root, const Report& report) {
  const Conclusion conclusion = conclusion_of(report);
  root.set("verdict", to_string(conclusion.verdict));
  if (!conclusion.doubts.empty()) root.set("doubts", conclusion.doubts);
  if (!conclusion.not_covered.empty()) root.set("not_covered", conclusion.not_covered);
  root.set_if_any("precision", report.precision);
  if (report.scope) root.object("scope", [&](JsonOut out) { write_scope(out, *report.scope); });
  if (report.sandbox)
    root.object("sandbox", [&](JsonOut out) { write_sandbox(out, *report.sandbox); });
  if (report.comparisons) write_comparisons(root, *report.comparisons);
  if (report.leaderboard) write_ranking(root, *report.leaderboard);
}

void read_sections(const JsonIn& root, Report& report) {
  report.precision = root["precision"].text("");
  if (root["scope"].exists()) report.scope = std::make_shared<Scope>(read_scope(root["scope"]));
  if (root["sandbox"].exists())
    report.sandbox = std::make_shared<SandboxInfo>(read_sandbox(root["sandbox"]));
  if (root["comparisons"].exists())
    report.comparisons = std::make_shared<Comparisons>(read_comparisons(root));
  if (root["ranking"].exists())
    report.leaderboard = std::make_shared<Leaderboard>(read_ranking(root));
  // Those that follow from the rest are worked out again, since the rest may be replaced.
  Words doubts = root["doubts"].words();
  const Words implied = doubts.empty() ? Words{} : conclusion_of(report).doubts;
  std::erase_if(doubts, [&](const std::string& doubt) { return contains(implied, doubt); });
  report.doubts = doubts;
}

}  // namespace kj

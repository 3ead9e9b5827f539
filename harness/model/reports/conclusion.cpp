#include "model/reports/conclusion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "model/reports/marks.hpp"

namespace kj {
namespace {

bool fails_run(const Result& result) { return is_fault(result.verdict()) && result.can_fail_run; }

bool has_failed(const Report& report) {
  // A search is expected to meet variants that do not work.
  if (report.tuning && (!report.tuning->flags.empty() || !report.complete)) return false;
  if (!report.comparisons) return std::ranges::any_of(report.results, fails_run);
  const Comparisons& gate = *report.comparisons;
  std::set<std::string> gated;
  for (const Comparison& one : gate.cases) {
    if (fails_gate(one, gate)) return true;
    gated.insert(one.problem);
  }
  // Reports that were merged may hold a failure that no gate has seen.
  return std::ranges::any_of(report.results, [&](const Result& result) {
    return fails_run(result) && !gated.contains(result.problem);
  });
}

std::string gist_of(const Result& result) { return first_line(result.failure->cause); }

Words doubts_of_results(const Report& report) {
  ResultGroup stopped = group_of(report.results);
  std::erase_if(stopped,
                [](const Result* one) { return !one->is_machine_fault() || !one->can_fail_run; });
  Words doubts;
  for (const ResultGroup& group : group_by(stopped, &Result::solution))
    doubts.push_back(
        fmt::format("{} on {}: {}", group[0]->solution, group[0]->problem, gist_of(*group[0])));
  if (std::ranges::count(report.results, Verdict::pass, &Result::verdict) == 0 &&
      std::ranges::none_of(report.results, fails_run))
    doubts.emplace_back("nothing could be judged");
  else if (report.leaderboard &&
           std::ranges::count(report.leaderboard->standings, 0, &Standing::place) ==
               std::ssize(report.leaderboard->standings))
    doubts.emplace_back("no entry could be ranked");
  return doubts;
}

// One line for each reason why solutions were left out of whole problems.
Words absences_in(const ResultGroup& absent) {
  Words lines;
  for (const ResultGroup& alike : group_by(absent, gist_of)) {
    Words names;
    for (const ResultGroup& own : group_by(alike, &Result::solution))
      names.push_back(own[0]->solution);
    lines.push_back(fmt::format("{}: {}", join(names, ", "), gist_of(*alike[0])));
  }
  return lines;
}

// For each solution that is not at fault, and yet did not pass every case.
Words gaps_in(const ResultGroup& results) {
  ResultGroup absent, tried;
  for (const Result* result : results) {
    const bool is_absent = result->case_name.empty() && result->verdict() == Verdict::skipped;
    (is_absent ? absent : tried).push_back(result);
  }
  Words gaps = absences_in(absent);
  for (const ResultGroup& group : group_by(tried, &Result::solution)) {
    const auto passed = std::ranges::count(group, Verdict::pass, &Result::verdict);
    if (passed == std::ssize(group) || std::ranges::any_of(group, is_fault, &Result::verdict))
      continue;
    Words reasons;
    for (const Verdict verdict : {Verdict::unsupported, Verdict::skipped}) {
      if (const auto first = std::ranges::find(group, verdict, &Result::verdict);
          first != group.end())
        reasons.push_back(fmt::format("{} {}: {}",
                                      std::ranges::count(group, verdict, &Result::verdict),
                                      to_string(verdict), gist_of(**first)));
    }
    gaps.push_back(fmt::format("{} passed {} of {}; {}", group[0]->solution, passed, group.size(),
                               join(reasons, "; ")));
  }
  return gaps;
}

// An evaluation has a table of them.
Words mark_lines(const Report& report) {
  Words lines;
  for (const auto& [subject, mark] : marks_in(report))
    lines.push_back(fmt::format("{} on {}: {}", subject.second, subject.first, mark));
  if (!report.evaluation || lines.empty()) return lines;
  return {counted(std::ssize(lines), "correct solution") +
          " left work to a library, or launched no kernel"};
}

Words gate_doubts(const Comparisons& comparisons) {
  std::map<std::array<std::string, 3>, Words> cases;
  for (const Comparison& one : comparisons.cases) {
    if (is_undecided(one, comparisons))
      cases[{one.problem, one.new_solution, one.note}].push_back(one.case_name);
  }
  Words doubts;
  for (const auto& [key, names] : cases) {
    const auto& [problem, solution, note] = key;
    doubts.push_back(
        fmt::format("{}{}, {}: {}", solution.empty() ? "" : solution + " on ", problem,
                    names.size() > 2 ? counted(std::ssize(names), "case") : join(names, " and "),
                    first_line(note)));
  }
  return doubts;
}

}  // namespace

ExitStatus Conclusion::exit_status() const {
  return std::array{exit_ok, exit_solution_failed,
                    exit_inconclusive}[static_cast<std::size_t>(verdict)];
}

Words Conclusion::caveats() const {
  Words lines;
  for (const std::string& mark : marks) lines.push_back("Marked: " + mark);
  for (const std::string& gap : not_covered) lines.push_back("Not covered: " + gap);
  for (const std::string& doubt : doubts) lines.push_back("Not settled: " + doubt);
  return lines;
}

Conclusion conclusion_of(const Report& report) {
  Conclusion conclusion{.doubts = report.doubts};
  if (!report.complete) conclusion.doubts.emplace_back("the run is incomplete");
  append(conclusion.doubts, report.comparisons  ? gate_doubts(*report.comparisons)
                            : report.evaluation ? doubts_of(*report.evaluation)
                                                : doubts_of_results(report));
  conclusion.marks = mark_lines(report);
  // A leaderboard says why each entry is unranked.
  if (!report.leaderboard) conclusion.not_covered = gaps_in(group_of(report.results));

  ResultGroup own = group_of(report.results);
  std::erase_if(own, [](const Result* result) { return !result->can_fail_run; });
  conclusion.is_partial = !report.leaderboard && !report.comparisons && !gaps_in(own).empty();
  if (report.evaluation) {
    conclusion.not_covered = gaps_of(*report.evaluation);
    conclusion.is_partial = !conclusion.not_covered.empty();
  }
  conclusion.verdict = has_failed(report)          ? RunVerdict::fail
                       : conclusion.doubts.empty() ? RunVerdict::pass
                                                   : RunVerdict::inconclusive;
  return conclusion;
}

}  // namespace kj

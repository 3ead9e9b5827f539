#include "report/views/summary.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "kjudge/case.hpp"
#include "model/reports/marks.hpp"
#include "model/types/scope.hpp"
#include "report/views/scaling.hpp"

namespace kj {
namespace {

constexpr std::size_t most_listed_cases = 12;
constexpr std::size_t most_listed_names = 5;
constexpr std::size_t most_output_lines = 20;

// A fault if there is one, else a pass if there is one.
const Result& most_telling(const ResultGroup& results) {
  const auto weight = [](const Result* result) {
    return is_fault(result->verdict()) ? 2 : result->verdict() == Verdict::pass ? 1 : 0;
  };
  return **std::ranges::max_element(results, {}, weight);
}

Cell suite_rule_cell(const ResultGroup& results) {
  const auto applied =
      std::ranges::count_if(results, [](const Result* one) { return one->suite_rule.has_value(); });
  const auto passed = std::ranges::count_if(
      results, [](const Result* one) { return one->suite_rule && one->suite_rule->passed; });
  if (applied == 0) return {};
  if (passed < applied) return {"fail"};
  return {passed == std::ssize(results) ? "pass"
                                        : fmt::format("passed {} of {}", passed, results.size())};
}

std::string solution_and_configuration(const Result& result) {
  return result.solution + "\n" + configuration_text(result);
}

std::string times_if_any(double ratio) { return ratio > 0 ? times_text(ratio) : ""; }

std::vector<Cell> case_row(const Result& result, const ResultGroup& others, const std::string& name,
                           const std::string& configuration) {
  std::vector<Cell> row{{name}, {configuration}, {solution_label(result)}, verdict_cell(result)};
  if (!result.time) return row;
  const Estimate& time = result.time->seconds;
  const Estimate* ratio = result.speedup ? &result.speedup->ratio : nullptr;
  append(row, {{seconds_text(time.median), Tone::bold},
               {seconds_text(time.low) + " to " + seconds_text(time.high), Tone::dim},
               {ratio == nullptr ? "" : times_text(ratio->median),
                ratio != nullptr && ratio->low > 1 ? Tone::good : Tone::plain},
               {times_if_any(over_fastest_peer(result, others))},
               {result.floor ? share_text(result.floor->seconds / time.median) : ""},
               {result.floor && result.floor->with_exchange_s > 0
                    ? share_text(result.floor->with_exchange_s / time.median)
                    : ""},
               {result.floor ? to_string(result.floor->bound) : "", Tone::dim},
               {result.time->gpu ? seconds_text(result.time->gpu->host_s) : "", Tone::dim},
               {bytes_sent_text(result)},
               {messages_sent_text(result)}});
  return row;
}

std::string labelled(const std::string& label, const std::string& text, const std::string& indent) {
  std::string lines;
  for (const std::string& line : split(printable(trim(text), true), '\n'))
    lines += fmt::format("{}{:<9} {}\n", indent, lines.empty() ? label : "", line);
  return lines;
}

}  // namespace

std::string configuration_text(const Result& result) {
  return (result.ranks > 1 ? counted(result.ranks, "rank") + " x " : "") +
         counted(result.threads, "thread");
}

std::string solution_label(const Result& result) {
  return result.solution +
         (result.device == Device::cpu ? "" : " [" + to_string(result.device) + "]");
}

double over_fastest_peer(const Result& result, const ResultGroup& others) {
  double fastest_s = HUGE_VAL;
  for (const Result* other : others) {
    if (other->role == Role::peer && other->time && other->case_name == result.case_name &&
        other->device == result.device && other->threads == result.threads &&
        other->ranks == result.ranks)
      fastest_s = std::min(fastest_s, other->time->seconds.median);
  }
  return result.role == Role::peer || fastest_s == HUGE_VAL
             ? 0
             : fastest_s / result.time->seconds.median;
}

std::string times_text(double ratio) { return fmt::format("{:.{}f}x", ratio, ratio < 10 ? 2 : 1); }
std::string share_text(double share) {
  return fmt::format("{:.{}f}%", 100 * share, share < 0.1 ? 1 : 0);
}

Cell verdict_cell(const Result& result) {
  const Verdict verdict = result.verdict();
  if (is_fault(verdict))
    return {to_string(verdict), result.can_fail_run ? Tone::bad : Tone::warning};
  return {to_string(verdict), verdict == Verdict::pass ? Tone::good : Tone::dim};
}

std::string conditions_text(const ResultGroup& results) {
  Words facts;
  for (const ResultGroup& group : group_by(results, configuration_text))
    facts.push_back(configuration_text(*group[0]));
  if (std::ranges::any_of(results, [](const Result* result) { return result->time.has_value(); }))
    facts.push_back(to_string(results[0]->cache) + " caches");
  return join(facts, ", ");
}

Grid verdict_grid(const ResultGroup& results) {
  Grid grid{{"solution", "verdict", "suite's rule", "cases", ">worst error/bound", ""}};
  for (const ResultGroup& group : group_by(results, &Result::solution)) {
    std::map<Verdict, int> counts;
    std::optional<double> worst;
    for (const Result* result : group) {
      ++counts[result->verdict()];
      worst = std::max(worst, result->error_ratio);
    }
    Words tally;
    for (const auto& [verdict, count] : counts)
      tally.push_back(fmt::format("{} {}", count, to_string(verdict)));
    const Result& telling = most_telling(group);
    std::string remark = telling.can_fail_run || !is_fault(telling.verdict())
                             ? ""
                             : "a peer, so the run does not fail";
    const auto skipped = std::ranges::find(group, Verdict::skipped, &Result::verdict);
    if (remark.empty() && skipped != group.end()) remark = first_line((*skipped)->failure->cause);
    const auto declined = std::ranges::find(group, Verdict::unsupported, &Result::verdict);
    if (remark.empty() && declined != group.end() && !is_fault(telling.verdict()))
      remark = first_line((*declined)->failure->cause);
    const std::string mark = mark_of(group);
    grid.rows.push_back(
        {{solution_label(telling)},
         telling.verdict() == Verdict::pass && counts.size() > 1
             ? Cell{fmt::format("passed {} of {}", counts[Verdict::pass], group.size()),
                    Tone::warning}
             : verdict_cell(telling),
         suite_rule_cell(group),
         {join(tally, ", ")},
         {worst && !is_fault(telling.verdict()) ? fmt::format("{:.3f}", *worst) : ""},
         mark.empty()
             ? Cell{remark, Tone::dim}
             : Cell{"marked: " + mark + (remark.empty() ? "" : "; " + remark), Tone::warning}});
  }
  return grid;
}

Grid work_grid(const ResultGroup& results, bool is_verbose) {
  const std::size_t most = is_verbose ? SIZE_MAX : most_listed_names;
  Grid grid{{"solution", "kernels launched", "library calls"}};
  for (const ResultGroup& group : group_by(results, &Result::solution)) {
    const std::optional<CallTrace> work = whole_trace(group);
    if (!work || (!group[0]->can_fail_run && !is_verbose)) continue;
    if (work->kernels.empty() && work->library_calls.empty() && !work->sees_launches) continue;
    grid.rows.push_back({{solution_label(*group[0])},
                         {work->kernels.empty() && work->sees_launches
                              ? "none"
                              : first_names(names_in(work->kernels), most)},
                         {first_names(names_in(work->library_calls), most)}});
  }
  return grid;
}

Grid case_grid(const ResultGroup& results, bool is_verbose) {
  const std::vector<ResultGroup> cases = group_by(results, &Result::case_name);
  const bool configurations_differ = group_by(results, configuration_text).size() > 1;
  Grid grid{{"case", "on", "solution", "verdict", ">time", ">95% interval", ">speed-up",
             ">over peer", ">roofline", ">with exchange", "bound", ">host time", ">sent/rank",
             ">messages"}};
  for (const ResultGroup& group : cases) {
    const bool is_timed =
        std::ranges::any_of(group, [](const Result* result) { return result->time.has_value(); });
    if (!is_timed && !is_verbose && cases.size() > most_listed_cases) continue;
    std::string name = group[0]->case_name;
    for (const Result* result : group) {
      // The verdicts above have said why a solution was skipped.
      if (is_timed && !is_verbose && result->verdict() == Verdict::skipped) continue;
      grid.rows.push_back(case_row(*result, group, std::exchange(name, ""),
                                   configurations_differ ? configuration_text(*result) : ""));
    }
  }
  return grid;
}

std::vector<double> roofline_shares(const ResultGroup& timed) {
  std::vector<double> shares;
  for (const Result* result : timed) {
    if (result->floor && result->floor->is_launch_bound()) continue;
    shares.push_back(result->floor ? result->floor->seconds / result->time->seconds.median : 0);
  }
  return shares;
}

std::vector<Means> means_of(const ResultGroup& results) {
  const ResultGroup timed = timed_among(results);
  std::vector<Means> means;
  for (const ResultGroup& group : group_by(timed, solution_and_configuration)) {
    std::vector<double> speedups, over_peers;
    for (const Result* result : group) {
      speedups.push_back(result->speedup ? result->speedup->ratio.median : 0);
      over_peers.push_back(over_fastest_peer(*result, timed));
    }
    const std::vector<double> shares = roofline_shares(group);
    means.push_back({group[0], static_cast<int>(group.size()), geometric_mean(speedups),
                     geometric_mean(over_peers), geometric_mean(shares),
                     static_cast<int>(shares.size())});
  }
  return means;
}

Grid mean_grid(const ResultGroup& results) {
  const std::vector<Means> means = means_of(results);
  const bool configurations_differ = group_by(results, configuration_text).size() > 1;
  Grid grid{{"geometric mean", "on", ">cases", ">speed-up", ">over peer", ">roofline", ""}};
  if (std::ranges::all_of(means, [](const Means& one) { return one.cases < 2; })) return grid;
  for (const Means& one : means) {
    grid.rows.push_back({{solution_label(*one.solution)},
                         {configurations_differ ? configuration_text(*one.solution) : ""},
                         {std::to_string(one.cases)},
                         {times_if_any(one.speedup), Tone::bold},
                         {times_if_any(one.over_peer)},
                         {one.roofline > 0 ? share_text(one.roofline) : ""},
                         {one.roofline_cases < one.cases
                              ? "the roofline leaves out " +
                                    counted(one.cases - one.roofline_cases, "launch-bound case")
                              : "",
                          Tone::dim}});
  }
  return grid;
}

Words note_lines(const ResultGroup& results) {
  std::map<std::pair<std::string, std::string>, Words> cases_by_note;
  for (const Result* result : results) {
    for (const std::string& note : result->notes)
      cases_by_note[{result->solution, note}].push_back(result->case_name);
  }
  Words lines;
  for (const auto& [key, cases] : cases_by_note) {
    const std::string where =
        cases.size() > 2 ? counted(std::ssize(cases), "case") : join(cases, " and ");
    lines.push_back(fmt::format("{} on {}: {}", key.first, where, key.second));
  }
  for (const ResultGroup& own : group_by(results, &Result::solution)) {
    double compile_s = 0;
    for (const Result* result : own) compile_s += result->usage ? result->usage->compile_s : 0;
    if (compile_s > 0)
      lines.push_back(
          fmt::format("{} spent {} compiling in its first calls, which no time includes",
                      own[0]->solution, seconds_text(compile_s)));
  }
  return lines;
}

std::vector<ResultGroup> faults_by_solution(const ResultGroup& results) {
  ResultGroup faults = results;
  std::erase_if(faults, [](const Result* result) { return !is_fault(result->verdict()); });
  std::vector<ResultGroup> groups = group_by(faults, &Result::solution);
  for (ResultGroup& group : groups) {
    if (group[0]->failure->at_load) group.resize(1);
    std::ranges::stable_partition(
        group, [](const Result* result) { return !result->shrunk_case.empty(); });
  }
  return groups;
}

std::string failure_title(const Result& result) {
  if (result.case_name.empty())
    return fmt::format("{}: {} on {}", to_string(result.verdict()), result.solution,
                       result.problem);
  return fmt::format("{}: {} on {}, case {}, {}", to_string(result.verdict()),
                     solution_label(result), result.problem, result.case_name,
                     configuration_text(result));
}

std::string failure_details(const Result& result, bool is_verbose, const std::string& indent) {
  const Failure& failure = *result.failure;
  std::string text;
  const auto add = [&](const std::string& label, const std::string& lines) {
    if (!lines.empty()) text += labelled(label, lines, indent);
  };
  add("cause", failure.cause);
  if (const auto& element = failure.element) {
    add("element", fmt::format("{} of output {}", to_string(element->index), element->output));
    add("expected", element->expected);
    add("got", element->got);
    add("bound", element->bound == 0 ? "0 (exact)" : fmt::format("{:.3g}", element->bound));
  }
  if (const auto& rule = result.suite_rule)
    add("suite",
        rule->passed ? "its own rule passes this solution on its own inputs" : rule->message);
  Words lines = split(trim(failure.output), '\n');
  if (!is_verbose && lines.size() > most_output_lines) {
    lines.erase(lines.begin() + most_output_lines / 2, lines.end() - most_output_lines / 2);
    lines.insert(lines.begin() + most_output_lines / 2, "...");
  }
  for (std::string& line : lines) line.resize(std::min<std::size_t>(line.size(), 400));
  add("output", join(lines, "\n"));
  add("repeat", result.repeat);
  add("shrunk to", result.shrunk_text.empty() ? result.shrunk_case : result.shrunk_text);
  add("run that", result.shrunk_repeat);
  return text;
}

Words rule_lines(const Report& report) {
  Words lines;
  if (report.scope) lines.push_back("Scope: " + scope_text(*report.scope));
  if (!report.scope && !report.forbidden.empty())
    lines.push_back("Forbidden: " + join(report.forbidden, ", "));
  if (!report.precision.empty()) lines.push_back("Bounds widened for " + report.precision);
  if (report.sandbox || report.leaderboard || report.evaluation)
    lines.push_back("Sandbox: " + describe_sandbox(report.sandbox));
  return lines;
}

std::string result_tally(std::span<const Result> results) {
  std::map<std::string, int> counts{{"passed", 0}, {"failed", 0}};
  for (const Result& result : results) {
    const Verdict verdict = result.verdict();
    if (is_fault(verdict)) {
      ++counts[result.can_fail_run ? "failed" : "failed by peers"];
    } else {
      ++counts[verdict == Verdict::pass ? "passed" : to_string(verdict)];
    }
  }
  std::string line = fmt::format("{} passed", counts["passed"]);
  counts.erase("passed");
  for (const auto& [word, count] : counts) line += fmt::format(", {} {}", count, word);
  return line;
}

}  // namespace kj

#include "app/contest/standings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "catalog/toolchain/toolkit.hpp"

namespace kj {
namespace {

std::string why_unranked(const Contest& contest, const Entry& entry) {
  if (!entry.checks) return "it has not been checked yet";
  const std::vector<Result>& results = entry.checks->results;
  auto worst = std::ranges::find_if(results, is_fault, &Result::verdict);
  if (worst == results.end() && results.at(0).device != contest.baseline.device) {
    return results[0].device == device::on_emulator
               ? "it ran under CUDA emulation, which is never timed or ranked"
               : fmt::format("it runs on {}, and the contest on {}", results[0].device,
                             contest.baseline.device);
  }
  if (worst == results.end())
    worst = std::ranges::find_if(results,
                                 [](const Result& result) { return result.failure.has_value(); });
  if (worst == results.end()) return entry.best_timing() ? "" : "it has not been timed yet";
  const bool is_of_case = std::ranges::any_of(results, [&](const Result& other) {
    return !other.failure || other.failure->cause != worst->failure->cause;
  });
  return fmt::format("{}{}: {}", to_string(worst->verdict()),
                     is_of_case ? " on " + worst->case_name : "",
                     split(worst->failure->cause, '\n')[0]);
}

// Its checks, with the timed results in place of those of the same cases.
std::vector<Result> results_of(const Entry& entry, bool is_ranked) {
  std::vector<Result> results = entry.checks ? entry.checks->results : std::vector<Result>{};
  for (std::size_t i = 0; is_ranked && i < entry.best_timing()->results.size(); i += 2) {
    const Result& timed = entry.best_timing()->results[i];
    if (const auto same = std::ranges::find(results, timed.case_name, &Result::case_name);
        same != results.end())
      *same = timed;
  }
  // One that did not load says the same of every case.
  const auto repeats_first = [&](const Result& result) {
    return result.failure && result.failure->cause == results[0].failure->cause;
  };
  if (!results.empty() && results[0].verdict() == Verdict::compile_error &&
      std::ranges::all_of(results, repeats_first))
    results.resize(1);
  for (Result& result : results) result.solution = entry.solution.name;
  return results;
}

void add_measures(Standing& standing, const std::vector<Result>& results) {
  std::vector<double> times, shares;
  for (const Result& result : results) {
    if (!result.time) continue;
    times.push_back(result.time->seconds.median);
    if (!result.floor || !result.floor->is_launch_bound())
      shares.push_back(result.floor ? result.floor->seconds / times.back() : 0);
    standing.memory_bytes =
        std::max(standing.memory_bytes, result.usage ? result.usage->extra_memory_bytes : 0);
    standing.prepare_s = std::max(standing.prepare_s, result.usage ? result.usage->prepare_s : 0);
  }
  standing.seconds = geometric_mean(times);
  standing.roofline = geometric_mean(shares);
}

}  // namespace

Evidence evidence_in(const Report& group_timing) {
  Evidence evidence{{}, group_timing.seed};
  for (std::size_t i = 0; i + 1 < group_timing.results.size(); i += 2)
    evidence.logs.push_back(logs_by_worker(group_timing.results[i + 1].time.value().samples,
                                           group_timing.results[i].time.value().samples));
  return evidence;
}

Leaderboard make_leaderboard(const Contest& contest, const std::vector<Entry>& entries,
                             const std::vector<double>& fast_ps, Report& report) {
  Leaderboard leaderboard{contest.plan.problem->name, contest.baseline.name};
  for (const Task& task : contest.plan.tasks) {
    if (task.is_timed()) leaderboard.cases.push_back(task.item.name);
  }
  std::vector<Evidence> evidence;
  std::vector<std::size_t> ranked;
  for (const Entry& entry : entries) {
    Standing standing{.name = entry.solution.name,
                      .path = entry.solution.argument,
                      .reason = why_unranked(contest, entry),
                      .required = static_cast<int>(contest.plan.tasks.size())};
    const std::vector<Result> results = results_of(entry, standing.reason.empty());
    standing.passed =
        static_cast<int>(std::ranges::count(results, Verdict::pass, &Result::verdict));
    if (standing.reason.empty()) {
      standing.required = standing.passed;
      standing.speedup = score_of(evidence.emplace_back(evidence_in(*entry.best_timing())));
      standing.is_finalist = entry.final_timing.has_value();
      add_measures(standing, results);
      ranked.push_back(leaderboard.standings.size());
      if (report.machine.ceilings.empty())
        report.machine.ceilings = entry.best_timing()->machine.ceilings;
    }
    leaderboard.standings.push_back(standing);
    report.results.insert(report.results.end(), results.begin(), results.end());
    if (entry.checks && !entry.checks->solutions.empty())
      report.solutions.emplace_back(entry.checks->solutions[0]).name = standing.name;
  }
  const std::vector<int> places = places_of(evidence);
  for (std::size_t i = 0; i < ranked.size(); ++i)
    leaderboard.standings[ranked[i]].place = places[i];
  std::ranges::stable_sort(leaderboard.standings, {}, [](const Standing& one) {
    return std::tuple(one.place == 0, one.place, -one.speedup.median, -one.passed);
  });
  for (const double p : fast_ps) {
    const auto fast = std::ranges::count_if(leaderboard.standings, [&](const Standing& one) {
      return one.place > 0 && one.speedup.median > p;
    });
    leaderboard.fast_p.push_back(
        {p, static_cast<double>(fast) / static_cast<double>(entries.size())});
  }
  return leaderboard;
}

}  // namespace kj

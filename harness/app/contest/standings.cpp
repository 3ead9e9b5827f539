#include "app/contest/standings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "report/views/summary.hpp"

namespace kj {
namespace {

std::string why_unranked(const Contest& contest, const Entry& entry) {
  if (!entry.checks) return "it has not been checked yet";
  const std::vector<Result>& results = entry.checks->results;
  auto worst = std::ranges::find_if(results, is_fault, &Result::verdict);
  if (worst == results.end() && results.at(0).device != contest.baseline.device) {
    return results[0].device == Device::cuda_emulated
               ? "it ran under CUDA emulation, which is never timed or ranked"
               : fmt::format("it runs on {}, and the contest on {}", to_string(results[0].device),
                             to_string(contest.baseline.device));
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
                     first_line(worst->failure->cause));
}

const Result* find_timed(const Report& timing, const std::string& case_name, Role role) {
  const auto found = std::ranges::find_if(timing.results, [&](const Result& result) {
    return result.case_name == case_name && result.role == role;
  });
  return found == timing.results.end() ? nullptr : &*found;
}

// Its checks, with the timed results in place of those of the same cases.
std::vector<Result> results_of(const Entry& entry, bool is_ranked) {
  std::vector<Result> results = entry.checks ? entry.checks->results : std::vector<Result>{};
  for (Result& result : results) {
    if (const Result* timed =
            is_ranked ? find_timed(*entry.best_timing(), result.case_name, Role::candidate)
                      : nullptr) {
      const Result checked = std::exchange(result, *timed);
      result.work = checked.work;
      result.suite_rule = checked.suite_rule;
    }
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
  std::vector<double> times;
  ResultGroup timed;
  for (const Result& result : results) {
    if (!result.time) continue;
    timed.push_back(&result);
    times.push_back(result.time->seconds.median);
    standing.memory_bytes =
        std::max(standing.memory_bytes, result.usage ? result.usage->extra_memory_bytes : 0);
    standing.prepare_s = std::max(standing.prepare_s, result.usage ? result.usage->prepare_s : 0);
  }
  standing.seconds = geometric_mean(times);
  standing.roofline = geometric_mean(roofline_shares(timed));
}

}  // namespace

Evidence evidence_in(const Report& group_timing) {
  Evidence evidence{{}, group_timing.seed};
  for (const Result& result : group_timing.results) {
    if (result.role == Role::baseline) continue;
    const Result& baseline = *find_timed(group_timing, result.case_name, Role::baseline);
    evidence.logs.push_back(
        logs_by_worker(baseline.time.value().samples, result.time.value().samples));
  }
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
    append(report.results, results);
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

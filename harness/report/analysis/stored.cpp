#include "report/analysis/stored.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/system/errors.hpp"
#include "model/types/scope.hpp"
#include "report/analysis/changes.hpp"
#include "report/analysis/counter_changes.hpp"
#include "report/analysis/drift.hpp"

namespace kj {
namespace {

// How far the same code moves between runs, as a standard deviation, once the drift that the
// controls saw is taken out; and where there are none.
constexpr double noise_between_runs = 0.03;
constexpr double noise_without_controls = 0.08;

using ResultPair = std::pair<const Result*, const Result*>;

// Where each side has one solution of its own under a different name, as old.cpp and new.cpp do.
std::map<std::pair<std::string, std::string>, std::string> renamed(const Report& before,
                                                                   const Report& after) {
  std::map<std::string, std::array<std::set<std::string>, 2>> names;
  for (const int side : {0, 1}) {
    for (const Result& result : (side == 0 ? before : after).results) {
      if (result.role == Role::candidate) names[result.problem][side].insert(result.solution);
    }
  }
  std::map<std::pair<std::string, std::string>, std::string> old_names;
  for (const auto& [problem, sides] : names) {
    if (sides[0].size() == 1 && sides[1].size() == 1)
      old_names[{problem, *sides[1].begin()}] = *sides[0].begin();
  }
  return old_names;
}

std::vector<ResultPair> paired_results(const Report& before, const Report& after) {
  std::vector<ResultPair> pairs;
  std::map<ResultKey, std::size_t> places;
  for (const Result& result : before.results) {
    places[result.key()] = pairs.size();
    pairs.emplace_back(&result, nullptr);
  }
  const auto old_names = renamed(before, after);
  for (const Result& result : after.results) {
    ResultKey key = result.key();
    if (const auto old_name = old_names.find({result.problem, result.solution});
        old_name != old_names.end())
      key.solution = old_name->second;
    const auto place = places.find(key);
    (place == places.end() ? pairs.emplace_back() : pairs[place->second]).second = &result;
  }
  return pairs;
}

Words differences(const Report& before, const Report& after) {
  const auto facts = [](const Report& report) {
    const MachineInfo& machine = report.machine;
    return std::vector<std::pair<std::string, std::string>>{
        {"CPU", machine.cpu},
        {"GPU", machine.gpus.empty() ? "none" : machine.gpus[0].name},
        {"vector target", machine.vector_target},
        {"number of CPUs", std::to_string(machine.cpus.size())},
        {"kernel", machine.kernel},
        {"version of kjudge", report.build.version},
        {"compiler", report.build.compiler},
        {"flags", report.build.flags},
        {"precision", report.precision.empty() ? "full" : report.precision},
        {"scope", scope_text(report.scope ? *report.scope : Scope{})},
        {"sandbox", describe_sandbox(report.sandbox)}};
  };
  Words notes;
  const auto note = [&](const std::string& what, const std::string& was, const std::string& is) {
    if (was != is) notes.push_back(fmt::format("{} changed from '{}' to '{}'", what, was, is));
  };
  const auto old_facts = facts(before), new_facts = facts(after);
  for (std::size_t i = 0; i < old_facts.size(); ++i)
    note("the " + old_facts[i].first, old_facts[i].second, new_facts[i].second);
  for (const SolutionInfo& was : before.solutions) {
    for (const SolutionInfo& is : after.solutions) {
      if (was.problem != is.problem || was.name != is.name) continue;
      note("the compiler of " + is.name, was.compiler, is.compiler);
      note("the flags of " + is.name, was.flags, is.flags);
      note("the interpreter of " + is.name, was.interpreter, is.interpreter);
      if (!was.versions.empty()) note("the libraries of " + is.name, was.versions, is.versions);
    }
  }
  if (!before.complete) notes.emplace_back("the old run was interrupted");
  if (!after.complete) notes.emplace_back("the new run was interrupted");
  return notes;
}

// Of the logarithm of its time.
double variance_within(const Timing& time) {
  const auto workers = static_cast<double>(
      std::set(time.samples.workers.begin(), time.samples.workers.end()).size());
  const double t = student_quantile(std::max(workers, 2.0) - 1, 0.975);
  return std::pow(std::log(time.seconds.high / time.seconds.low) / 2 / t, 2);
}

struct Drift {
  double logarithm = 0;
  double variance = noise_without_controls * noise_without_controls;
};

// The middle of what the controls saw, and the less they agree the less it is trusted.
Drift drift_between(const Controls& before, const Controls& after) {
  std::vector<double> seen;
  const auto hear = [&](double was, double is) {
    if (was > 0 && is > 0) seen.push_back(std::log(is / was));
  };
  if (before.baseline_hash == after.baseline_hash) hear(before.baseline, after.baseline);
  hear(before.floor, after.floor);
  hear(before.ceiling, after.ceiling);
  if (seen.empty()) return {};
  const double middle = median(seen);
  for (double& one : seen) one = std::abs(one - middle);
  // No kernel follows the machine exactly as its controls do.
  return {middle,
          std::pow(noise_between_runs, 2) + std::pow(median(seen), 2) + std::pow(middle / 4, 2)};
}

std::string obstacle_to_comparing(const Report& before, const Report& after,
                                  const ResultPair& pair) {
  const auto [was, is] = pair;
  if (!was->time || !is->time)
    return was->time ? "only the old run timed it" : "only the new run timed it";
  if (model_of(before, *was) != model_of(after, *is)) return "the machines differ";
  if (was->case_hash != is->case_hash) return "the case itself has changed";
  return was->cache != is->cache ? "one run had cold caches, and the other warm" : "";
}

Comparison compare_stored_times(const Report& before, const Report& after, const ResultPair& pair,
                                double threshold, double z) {
  const auto [was, is] = pair;
  Comparison comparison = blank_comparison(was, is);
  comparison.threshold = threshold;
  comparison.note = obstacle_to_comparing(before, after, pair);
  if (!comparison.note.empty()) return comparison;
  const Drift drift = drift_between(controls_of(before, *was), controls_of(after, *is));
  const double margin =
      z * std::sqrt(variance_within(*was->time) + variance_within(*is->time) + drift.variance);
  const Estimate ratio =
      around(std::log(comparison.new_s / comparison.old_s) - drift.logarithm, margin);
  comparison.ratio = ratio;
  comparison.outcome = change_of_ratio(ratio, threshold);
  const bool is_near = ratio.median <= 1 + threshold && ratio.median >= 1 / (1 + threshold);
  const bool is_one_measurement = was->time->samples.values == is->time->samples.values;
  if (is_near && (ratio.high <= 1 + threshold + widest_same || is_one_measurement))
    comparison.outcome = Change::same;
  Words notes;
  if (comparison.outcome == Change::unsure) notes.emplace_back("within the noise between runs");
  if (std::abs(drift.logarithm) > 0.01)
    notes.push_back(fmt::format("drift of {:+.0f}% taken out", 100 * std::expm1(drift.logarithm)));
  if (comparison.outcome == Change::slower && !is->solution_hash.empty() &&
      was->solution_hash == is->solution_hash)
    notes.emplace_back("the same file ran both times");
  comparison.note = join(notes, "; ");
  return comparison;
}

// Each seed draws its own, so one run's random-7 says nothing of another's.
bool is_other_random_case(const ResultPair& pair) {
  const auto [was, is] = pair;
  return was != nullptr && is != nullptr && is->case_kind == CaseKind::random &&
         was->case_hash != is->case_hash;
}

bool is_counted_pair(const ResultPair& pair) {
  const auto [was, is] = pair;
  return (was->counters && was->is_on_timed_case()) || (is->counters && is->is_on_timed_case());
}

std::vector<KernelInfo> kernels_in(const Report& report, const std::string& problem,
                                   const std::string& name) {
  for (const SolutionInfo& solution : report.solutions) {
    if (solution.problem == problem && solution.name == name) return solution.kernels;
  }
  return {};
}

void compare_stored_kernels(const Report& before, const Report& after, const GatePolicy& policy,
                            Comparisons& comparisons) {
  std::map<std::pair<std::string, std::string>, std::vector<Comparison>> by_solution;
  for (const Comparison& one : comparisons.cases) {
    if (one.is_counted) by_solution[{one.problem, one.new_solution}].push_back(one);
  }
  for (const auto& [key, cases] : by_solution)
    compare_kernels(kernels_in(before, key.first, cases[0].old_solution),
                    kernels_in(after, key.first, key.second), cases, policy, comparisons);
  if (!by_solution.empty() && before.seed != after.seed)
    comparisons.notes.emplace_back(
        "the seeds differ, so counts that depend on the inputs' values may differ too");
}

}  // namespace

Comparisons compare_reports(const Report& old_report, const Report& new_report,
                            const GatePolicy& policy) {
  const std::vector<ResultPair> pairs = paired_results(old_report, new_report);
  const auto is_common = [](const ResultPair& pair) {
    return pair.first != nullptr && pair.second != nullptr;
  };
  if (std::ranges::none_of(pairs, is_common))
    throw UsageError(
        "the reports have no case in common (with the same problem, solution, device, threads and "
        "ranks)");
  Comparisons comparisons{.threshold = policy.threshold,
                          .unsure_fails = policy.unsure_fails,
                          .notes = differences(old_report, new_report)};
  const auto is_timed = [&](const ResultPair& pair) {
    return is_common(pair) && (pair.first->time || pair.second->time);
  };
  const auto count =
      static_cast<double>(std::max<std::ptrdiff_t>(std::ranges::count_if(pairs, is_timed), 1));
  const double z = student_quantile(1000, 1 - (1 - comparisons.confidence) / 2 / count);
  // One that passed every case before has no excuse for declining another random one.
  std::set<std::pair<std::string, std::string>> choosy;
  for (const Result& result : old_report.results) {
    if (result.failure) choosy.emplace(result.problem, result.solution);
  }
  for (const ResultPair& pair : pairs) {
    if (is_other_random_case(pair) && !is_fault(pair.second->verdict()) &&
        choosy.contains({pair.first->problem, pair.first->solution}))
      continue;
    if (std::optional<Comparison> changed = compare_verdicts(pair.first, pair.second)) {
      comparisons.cases.push_back(*changed);
    } else if (is_timed(pair)) {
      const double threshold = policy.threshold_for(pair.second->problem, pair.second->case_name);
      comparisons.cases.push_back(compare_stored_times(old_report, new_report, pair, threshold, z));
    } else if (!pair.second->failure && is_counted_pair(pair)) {
      comparisons.cases.push_back(
          compare_counters(*pair.first, *pair.second,
                           policy.threshold_for(pair.second->problem, pair.second->case_name)));
    }
  }
  compare_stored_kernels(old_report, new_report, policy, comparisons);
  return comparisons;
}

}  // namespace kj

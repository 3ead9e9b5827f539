#include "app/eval/solution_summary.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "app/judging/builds.hpp"
#include "catalog/selection/scaling.hpp"
#include "model/formats/json_values.hpp"
#include "model/reports/marks.hpp"

namespace kj {
namespace {

std::optional<bool> suite_verdict_of(const std::vector<Result>& results) {
  std::optional<bool> passes;
  for (const Result& result : results) {
    if (result.suite_rule) passes = passes.value_or(true) && result.suite_rule->passed;
  }
  return passes;
}

// The result that keeps the solution from being correct, if one does.
const Result* obstacle_among(const std::vector<Result>& results) {
  const auto first = [&](const auto& is_so) {
    const auto found = std::ranges::find_if(results, is_so);
    return found == results.end() ? nullptr : &*found;
  };
  if (const Result* fault = first([](const Result& one) { return is_fault(one.verdict()); }))
    return fault;
  if (const Result* stopped = first(&Result::is_machine_fault)) return stopped;
  // A suite asks for its own sizes only. A problem of kjudge's asks for every case.
  if (first([](const Result& one) { return one.suite_rule && !one.failure; })) return nullptr;
  if (const Result* declined =
          first([](const Result& one) { return one.verdict() == Verdict::unsupported; }))
    return declined;
  return first([](const Result& one) { return !one.failure; }) ? nullptr : results.data();
}

void add_times(const std::vector<Result>& timed, EvalSolution& solution) {
  std::vector<double> times, speedups;
  for (const Result& result : timed) {
    times.push_back(result.time->seconds.median);
    if (result.speedup) speedups.push_back(result.speedup->ratio.median);
    solution.is_scaled = solution.is_scaled || result.case_name.ends_with(scaled_suffix);
  }
  solution.seconds = geometric_mean(times);
  if (speedups.size() == times.size()) solution.speedup = geometric_mean(speedups);
}

}  // namespace

Report part_about(const Report& report, const std::string& path) {
  // A report has other characters in place of bytes that are not UTF-8.
  const std::string written = nlohmann::json::parse(json_text(path));
  const auto info = std::ranges::find(report.solutions, written, &SolutionInfo::path);
  Report own{.seed = report.seed, .complete = true, .machine = report.machine};
  if (info != report.solutions.end()) {
    own.solutions = {*info};
    std::ranges::copy_if(report.results, std::back_inserter(own.results),
                         [&](const Result& result) { return result.solution == info->name; });
  }
  return own.results.empty() ? report_of_failure({Verdict::skipped, left_out_cause}) : own;
}

Report report_of_failure(Failure failure) {
  return {.complete = true, .results = {{.failure = std::move(failure)}}};
}

bool is_lasting(const Report& own) {
  if (const Result* obstacle = obstacle_among(own.results))
    return obstacle->verdict() != Verdict::skipped;
  // The other jobs may have had the memory.
  return std::ranges::none_of(own.results, [](const Result& result) {
    return result.verdict() == Verdict::skipped &&
           result.failure->cause.find(" of memory") != std::string::npos;
  });
}

std::vector<Result> summarise(const Report& own, const std::string& problem,
                              EvalSolution& solution) {
  const std::vector<Result>& results = own.results;
  const Result* obstacle = obstacle_among(results);
  solution.verdict = obstacle == nullptr ? Verdict::pass : obstacle->verdict();
  solution.cause = obstacle == nullptr ? "" : obstacle->failure->cause;
  solution.passed = static_cast<int>(std::ranges::count(results, Verdict::pass, &Result::verdict));
  solution.cases = results[0].case_name.empty() ? 0 : static_cast<int>(results.size());
  solution.device = results[0].device;
  solution.passes_suite = suite_verdict_of(results);
  solution.mark = mark_of(group_of(results));

  std::vector<Result> kept;
  if (obstacle != nullptr) {
    if (solution.verdict != Verdict::compile_error) solution.case_name = obstacle->case_name;
    kept = {*obstacle};
  } else {
    std::ranges::copy_if(results, std::back_inserter(kept),
                         [](const Result& result) { return result.time.has_value(); });
    if (!kept.empty()) add_times(kept, solution);
    if (kept.empty()) kept = {*std::ranges::find(results, Verdict::pass, &Result::verdict)};
  }
  for (Result& result : kept) {
    result.problem = problem;
    result.solution = solution.name;
  }
  return kept;
}

}  // namespace kj

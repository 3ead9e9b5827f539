// The JSON of Google Benchmark and of github-action-benchmark.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "model/formats/json_values.hpp"
#include "report/views/formats.hpp"

namespace kj {
namespace {

// The same from run to run, and different for each result of one.
std::string benchmark_name(const Result& result) {
  return printable(
      fmt::format("{}/{}/{}{}/threads:{}{}{}", result.problem, result.solution, result.case_name,
                  result.device == Device::cpu ? "" : "/" + to_string(result.device),
                  result.threads, result.ranks > 1 ? fmt::format("/ranks:{}", result.ranks) : "",
                  result.cache == CacheRule::warm ? "/warm" : ""));
}

// Each sample, then their aggregates, as Google Benchmark writes repetitions.
void add_repetitions(nlohmann::ordered_json& list, const Result& result, int family) {
  const std::string name = benchmark_name(result);
  const Timing& time = *result.time;
  const std::vector<double> samples =
      time.samples.values.empty() ? std::vector{time.seconds.median} : time.samples.values;
  const auto add = [&](double seconds, const nlohmann::ordered_json& own) {
    // kjudge measures no CPU time, and readers need the field.
    list.push_back({{"name", name},
                    {"family_index", family},
                    {"per_family_instance_index", 0},
                    {"run_name", name},
                    {"repetitions", samples.size()},
                    {"threads", result.threads},
                    {"real_time", 1e9 * seconds},
                    {"cpu_time", 1e9 * seconds},
                    {"time_unit", "ns"}});
    list.back().update(own);
  };
  for (std::size_t i = 0; i < samples.size(); ++i)
    add(samples[i], {{"run_type", "iteration"},
                     {"repetition_index", i},
                     {"iterations", time.calls_per_sample}});
  for (const auto& [aggregate, seconds] : {std::pair("mean", mean_of(samples)),
                                           {"median", time.seconds.median},
                                           {"stddev", std::sqrt(variance_of(samples))}})
    add(seconds, {{"name", name + "_" + aggregate},
                  {"run_type", "aggregate"},
                  {"aggregate_name", aggregate},
                  {"aggregate_unit", "time"},
                  {"iterations", samples.size()}});
}

}  // namespace

std::string as_google_benchmark(const Subject& subject) {
  const Report& report = subject.report;
  auto repetitions = nlohmann::ordered_json::array();
  int family = 0;
  for (const Result* result : timed_among(group_of(report.results)))
    add_repetitions(repetitions, *result, family++);
  return json_text({{"context",
                     {{"date", report.created},
                      {"host_name", report.machine.cpu},
                      {"executable", "kjudge"},
                      {"num_cpus", report.machine.cpus.size()},
                      {"library_build_type", "release"}}},
                    {"benchmarks", repetitions}});
}

std::string as_github_benchmark(const Subject& subject) {
  auto entries = nlohmann::ordered_json::array();
  for (const Result* result : timed_among(group_of(subject.report.results))) {
    const Estimate& time = result->time->seconds;
    entries.push_back({{"name", benchmark_name(*result)},
                       {"unit", "ms"},
                       {"value", 1e3 * time.median},
                       {"range", fmt::format("± {:.3g}", 1e3 * (time.high - time.low) / 2)},
                       {"extra", printable(subject.report.machine.cpu)}});
  }
  return json_text(entries);
}

}  // namespace kj

// The JSON of Google Benchmark and of github-action-benchmark.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "model/reports/json.hpp"
#include "report/views/formats.hpp"
#include "report/views/summary.hpp"

namespace kj {
namespace {

// The same from run to run, and different for each result of one.
std::string benchmark_name(const Result& result) {
  return printable(fmt::format("{}/{}/{}{}/threads:{}{}{}", result.problem, result.solution,
                               result.case_name, result.device == "cpu" ? "" : "/" + result.device,
                               result.threads,
                               result.ranks > 1 ? fmt::format("/ranks:{}", result.ranks) : "",
                               result.cache == "warm" ? "/warm" : ""));
}

ResultGroup timed_results(const Report& report) {
  ResultGroup timed = group_of(report.results);
  std::erase_if(timed, [](const Result* result) { return !result->time; });
  return timed;
}

// One sample, or one aggregate of them, as Google Benchmark writes a repetition.
struct Repetition {
  const Result* result;
  int family, index;
  double seconds;
  const char* aggregate;
};

void write_repetition(JsonOut out, const Repetition& one) {
  const std::string name = benchmark_name(*one.result);
  const Timing& time = *one.result->time;
  const int count = std::max(static_cast<int>(time.samples.values.size()), 1);
  out.set("name", one.aggregate == nullptr ? name : name + "_" + one.aggregate);
  out.set("family_index", one.family);
  out.set("per_family_instance_index", 0);
  out.set("run_name", name);
  out.set("run_type", one.aggregate == nullptr ? "iteration" : "aggregate");
  out.set("repetitions", count);
  if (one.aggregate == nullptr) {
    out.set("repetition_index", one.index);
  } else {
    out.set("aggregate_name", one.aggregate);
    out.set("aggregate_unit", "time");
  }
  out.set("threads", one.result->threads);
  out.set("iterations", one.aggregate == nullptr ? time.calls_per_sample : count);
  // kjudge measures no CPU time, and readers need the field.
  out.set("real_time", 1e9 * one.seconds);
  out.set("cpu_time", 1e9 * one.seconds);
  out.set("time_unit", "ns");
}

}  // namespace

std::string as_google_benchmark(const Subject& subject) {
  const Report& report = subject.report;
  std::vector<Repetition> repetitions;
  int family = 0;
  for (const Result* result : timed_results(report)) {
    std::vector<double> samples = result->time->samples.values;
    if (samples.empty()) samples = {result->time->seconds.median};
    for (int i = 0; i < std::ssize(samples); ++i)
      repetitions.push_back({result, family, i, samples[i], nullptr});
    repetitions.push_back({result, family, 0, mean_of(samples), "mean"});
    repetitions.push_back({result, family, 0, result->time->seconds.median, "median"});
    repetitions.push_back({result, family++, 0, std::sqrt(variance_of(samples)), "stddev"});
  }
  return json_text([&](JsonOut root) {
    root.object("context", [&](JsonOut context) {
      context.set("date", report.created);
      context.set("host_name", report.machine.cpu);
      context.set("executable", "kjudge");
      context.set("num_cpus", static_cast<int>(report.machine.cpus.size()));
      context.set("library_build_type", "release");
    });
    root.list("benchmarks", repetitions, write_repetition);
  });
}

std::string as_github_benchmark(const Subject& subject) {
  Words entries;
  for (const Result* result : timed_results(subject.report)) {
    const Estimate& time = result->time->seconds;
    entries.emplace_back(trim(json_text([&](JsonOut out) {
      out.set("name", benchmark_name(*result));
      out.set("unit", "ms");
      out.set("value", 1e3 * time.median);
      out.set("range", fmt::format("± {:.3g}", 1e3 * (time.high - time.low) / 2));
      out.set("extra", printable(subject.report.machine.cpu));
    })));
  }
  return "[" + join(entries, ",\n") + "]\n";
}

}  // namespace kj

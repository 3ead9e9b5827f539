#include "model/reports/read.hpp"

#include <fmt/format.h>

#include <limits>
#include <unordered_set>

#include "base/system/encoding.hpp"
#include "model/reports/json.hpp"
#include "model/reports/sections.hpp"

namespace kj {
namespace {

constexpr std::int64_t largest_report_bytes = std::int64_t{1} << 30;

int count(const JsonIn& in) {
  const int number = in.integer(1);
  if (number == 0) in.fail("must be at least 1");
  return number;
}

Failure read_failure(const JsonIn& in, Verdict verdict) {
  Failure failure{verdict, in["cause"].text(""), in["output"].text("")};
  failure.is_machines = in["machine_fault"].flag(false);
  if (const JsonIn element = in["element"]; element.exists()) {
    failure.element = {element["output"].integer(0),
                       element["index"].list([](const JsonIn& item) { return item.int64(); }),
                       element["expected"].text(""), element["got"].text(""),
                       element["bound"].non_negative(std::numeric_limits<double>::infinity())};
  }
  return failure;
}

Estimate read_estimate(const JsonIn& middle, const JsonIn& low, const JsonIn& high) {
  const double median = middle.positive();
  const Estimate estimate{median, low.positive(median), high.positive(median)};
  if (estimate.low > estimate.high) low.fail("is above the interval's upper end");
  return estimate;
}

Samples read_samples(const JsonIn& in) {
  Samples samples{in["samples_s"].list([](const JsonIn& item) { return item.positive(); }),
                  in["round"].integers(), in["worker"].integers()};
  const std::size_t size = samples.values.size();
  if (samples.rounds.size() != size || samples.workers.size() != size) {
    in.fail(fmt::format("has lists of unequal length: {} in samples_s, {} in round, {} in worker",
                        size, samples.rounds.size(), samples.workers.size()));
  }
  return samples;
}

std::optional<GpuTiming> read_gpu_timing(const JsonIn& in) {
  if (!in.exists()) return std::nullopt;
  return GpuTiming{in["host_s"].non_negative(0),
                   in["allowance_s"].non_negative(0),
                   in["replaced_samples"].integer(0),
                   in["unheld_samples"].integer(0),
                   in["throttled_samples"].integer(0),
                   in["retaken_rounds"].integer(0),
                   in["sm_mhz"].integers(),
                   in["memory_mhz"].integers()};
}

void read_time(const JsonIn& in, Result& result) {
  const JsonIn time = in["time"];
  if (!time.exists()) return;
  result.time = {read_estimate(time["median_s"], time["low_s"], time["high_s"]),
                 read_samples(time),
                 count(time["calls_per_sample"]),
                 time["repeated_content"].flag(false),
                 time["clock"].text("judge"),
                 time["oversubscribed"].flag(false),
                 read_gpu_timing(time["gpu"])};
  if (const JsonIn speedup = in["speedup"]; speedup.exists()) {
    result.speedup = {speedup["over"].text(), read_ratio(speedup), speedup["over_hash"].text(""),
                      speedup["over_s"].positive(0)};
  }
  if (const JsonIn roofline = in["roofline"]; roofline.exists()) {
    const double floor_s = roofline["fraction"].non_negative() * result.time->seconds.median;
    result.floor = {roofline["floor_s"].non_negative(floor_s), roofline["bound"].text(""),
                    roofline["bytes"].non_negative(0), roofline["operations"].non_negative(0)};
  }
}

RankUsage read_rank(const JsonIn& in) {
  RankUsage rank{in["host"].text(""), in["cpus"].integers(), in["oversubscribed"].flag(false)};
  if (in["bytes_sent"].exists())
    rank.sent = {in["bytes_sent"].int64(), in["messages_sent"].int64(0)};
  return rank;
}

Result read_result(const JsonIn& in) {
  Result result;
  result.problem = in["problem"].text();
  result.solution = in["solution"].text();
  result.case_name = in["case"].text();
  result.case_hash = in["case_hash"].text("");
  result.case_file = in["case_file"].text("");
  result.solution_hash = in["solution_hash"].text("");
  result.device = in["device"].text("cpu");
  result.threads = count(in["threads"]);
  result.ranks = count(in["ranks"]);
  result.cache = in["cache"].text("cold");
  result.is_peer = in["peer"].flag(false);
  result.can_fail_run = !result.is_peer || in["named"].flag(false);
  if (const Verdict verdict = read_verdict(in["verdict"]); verdict != Verdict::pass) {
    result.failure = read_failure(in, verdict);
    result.repeat = in["repeat"].text("");
    result.shrunk_case = in["shrunk_case"].text("");
    result.shrunk_text = in["shrunk_text"].text("");
    result.shrunk_repeat = in["shrunk_repeat"].text("");
  } else {
    read_time(in, result);
  }
  if (const JsonIn ratio = in["error_ratio"]; ratio.exists())
    result.error_ratio = ratio.non_negative();
  if (const JsonIn prepare = in["prepare_s"]; prepare.exists()) {
    result.usage = {prepare.non_negative(), in["extra_memory_bytes"].int64(0),
                    in["per_rank"].list(read_rank)};
  }
  result.notes = in["notes"].words();
  return result;
}

Ceilings read_ceilings(const JsonIn& in) {
  return {in["device"].text("cpu"),
          count(in["threads"]),
          in["cache"].text("cold"),
          in["footprint_bytes"].int64(0),
          in["read_bytes_per_s"].positive(0),
          in["copy_bytes_per_s"].positive(0),
          in["float32_operations_per_s"].positive(0),
          in["float64_operations_per_s"].positive(0),
          in["ranks"].integer(0)};
}

GpuInfo read_gpu(const JsonIn& in) {
  return {in["name"].text(""),
          in["compute_capability"].text(""),
          in["multiprocessors"].integer(0),
          in["memory_bytes"].int64(0),
          in["cache_bytes"].int64(0),
          in["driver"].text(""),
          in["runtime"].text(""),
          in["stated_bytes_per_s"].positive(0),
          in["compute_mode"].text("")};
}

MachineInfo read_machine(const JsonIn& in) {
  return {.cpu = in["cpu"].text(""),
          .architecture = in["architecture"].text(""),
          .kernel = in["kernel"].text(""),
          .vector_target = in["vector_target"].text(""),
          .cpus = in["cpus"].integers(),
          .memory_bytes = in["memory_bytes"].int64(0),
          .cache_bytes = in["cache_bytes"].int64(0),
          .load_average = in["load_average"].number(0),
          .ceilings = in["ceilings"].list(read_ceilings),
          .gpus = in["gpus"].list(read_gpu)};
}

KernelInfo read_kernel(const JsonIn& in) {
  return {in["name"].text(""),          in["architecture"].text(""),
          in["registers"].integer(0),   in["shared_bytes"].integer(0),
          in["local_bytes"].integer(0), in["spill_bytes"].integer(0)};
}

SolutionInfo read_solution(const JsonIn& in) {
  return {in["problem"].text(), in["name"].text(),          in["path"].text(""),
          in["hash"].text(""),  in["source_hash"].text(""), in["compiler"].text(""),
          in["flags"].text(""), in["interpreter"].text(""), in["kernels"].list(read_kernel),
          in["loaded"].words()};
}

void require_schema(const JsonIn& root) {
  if (!root.is_object() || !root["schema"].is_text())
    root.fail(R"(is not a kjudge report: it has no "schema": "kjudge-report/1")");
  const std::string schema = root["schema"].text().substr(0, 100);
  if (schema == "kjudge-report/1") return;
  if (schema.starts_with("kjudge-report/")) {
    root.fail(fmt::format(
        "has the schema {}, and this version reads kjudge-report/1 (use a newer kjudge)", schema));
  }
  root.fail(fmt::format("is not a kjudge report: its schema is '{}'", schema));
}

std::vector<Result> read_results(const JsonIn& in) {
  if (!in.exists()) in.fail("is missing: it must be a list");
  std::unordered_set<std::string> seen;
  return in.list([&](const JsonIn& item) {
    Result result = read_result(item);
    std::string key = std::to_string(result.threads) + ' ' + std::to_string(result.ranks);
    for (const auto* part : {&result.problem, &result.solution, &result.case_name, &result.device})
      key.append(1, '\0').append(*part);
    if (!seen.insert(std::move(key)).second) {
      item.fail(fmt::format("repeats an earlier result ({}, solution {}, case {})", result.problem,
                            result.solution, result.case_name));
    }
    return result;
  });
}

}  // namespace

Verdict read_verdict(const JsonIn& in) {
  static const Words names = [] {
    Words all;
    for (int i = 0; i <= static_cast<int>(Verdict::skipped); ++i)
      all.push_back(to_string(static_cast<Verdict>(i)));
    return all;
  }();
  return static_cast<Verdict>(in.choice(names));
}

Estimate read_ratio(const JsonIn& in) { return read_estimate(in["ratio"], in["low"], in["high"]); }

Report parse_report(std::string_view text, const std::string& name) {
  Report report;
  JsonIn::parse(text, name, [&](const JsonIn& root) {
    require_schema(root);
    report.seed = root["seed"].int64(0);
    report.complete = root["complete"].flag(true);
    report.created = root["created"].text("");
    report.command = root["command"].text("");
    report.commit = root["commit"].text("");
    report.commit_time = root["commit_time"].text("");
    report.commit_depth = root["commit_depth"].integer(0);
    report.machine = read_machine(root["machine"]);
    const JsonIn build = root["build"];
    report.build = {build["version"].text(""), build["commit"].text(""), build["compiler"].text(""),
                    build["flags"].text("")};
    report.solutions = root["solutions"].list(read_solution);
    report.results = read_results(root["results"]);
    read_sections(root, report);
  });
  return report;
}

std::string read_report_text(const fs::path& path) {
  return read_text_file(path, largest_report_bytes);
}

Report read_report(const fs::path& path) {
  return parse_report(read_report_text(path), path.string());
}

}  // namespace kj

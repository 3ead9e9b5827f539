#include "model/reports/report_fields.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "model/reports/conclusion.hpp"
#include "model/reports/evaluation_fields.hpp"

namespace kj {
namespace {

using enum Fields::Presence;

void estimate_fields(Fields& io, Estimate& estimate, const char* median, const char* low,
                     const char* high) {
  io.positive(median, estimate.median, required);
  if (io.is_reading()) estimate.low = estimate.high = estimate.median;
  io.positive(low, estimate.low);
  io.positive(high, estimate.high);
  io.require(estimate.low <= estimate.high, "has an interval that ends below its start");
}

void ratio_fields(Fields& io, Estimate& ratio) {
  estimate_fields(io, ratio, "ratio", "low", "high");
}

void error_map_fields(Fields& io, ErrorMap& map) {
  io.value("shape", map.shape, required);
  io.value("strips", map.strips, required);
  io.value("plane", map.plane, sparse);
  const auto is_bins = [](const std::string& line) {
    return !line.empty() && line.find_first_not_of("0123456789") == std::string::npos;
  };
  io.require(map.strips.size() == map.shape.size() && std::ranges::all_of(map.strips, is_bins),
             "must have a strip of digits for each dimension");
  io.require(
      map.plane.empty() || (map.long_dims().size() > 1 && std::ranges::all_of(map.plane, is_bins)),
      "has a plane that is not lines of digits for two dimensions");
}

void element_fields(Fields& io, BadElement& element) {
  if (io.is_reading()) element.bound = HUGE_VAL;  // Which JSON writes as null.
  io.value("output", element.output);
  io.value("index", element.index);
  io.value("expected", element.expected);
  io.value("got", element.got);
  io.value("bound", element.bound);
  io.object("map", element.map, error_map_fields);
}

void gpu_timing_fields(Fields& io, GpuTiming& gpu) {
  io.value("host_s", gpu.host_s);
  io.value("allowance_s", gpu.allowance_s);
  io.value("replaced_samples", gpu.replaced_samples);
  io.value("unheld_samples", gpu.unheld_samples);
  io.value("throttled_samples", gpu.throttled_samples);
  io.value("retaken_rounds", gpu.retaken_rounds);
  io.value("sm_mhz", gpu.sm_mhz, sparse);
  io.value("memory_mhz", gpu.memory_mhz, sparse);
}

void timing_fields(Fields& io, Timing& time) {
  estimate_fields(io, time.seconds, "median_s", "low_s", "high_s");
  auto& [values, rounds, workers] = time.samples;
  io.positive("samples_s", values);
  io.value("round", rounds);
  io.value("worker", workers);
  io.require(rounds.size() == values.size() && workers.size() == values.size(),
             "has lists of unequal length in samples_s, round and worker");
  io.value("calls_per_sample", time.calls_per_sample);
  io.require(time.calls_per_sample > 0, "must have a calls_per_sample of at least 1");
  io.value("repeated_content", time.repeated_content);
  io.value("clock", time.clock);
  io.value("oversubscribed", time.is_oversubscribed, sparse);
  io.object("gpu", time.gpu, gpu_timing_fields);
}

void speedup_fields(Fields& io, Speedup& speedup) {
  io.value("over", speedup.over, required);
  ratio_fields(io, speedup.ratio);
  io.value("over_hash", speedup.over_hash, sparse);
  io.positive("over_s", speedup.over_s, sparse);
}

void floor_fields(Fields& io, Floor& floor, double median_s) {
  double fraction = floor.seconds / median_s;
  io.value("fraction", fraction, required);
  if (io.is_reading()) floor.seconds = fraction * median_s;
  io.value("bound", floor.bound);
  io.value("floor_s", floor.seconds);
  io.value("with_exchange_s", floor.with_exchange_s, sparse);
  io.value("bytes", floor.bytes);
  io.value("operations", floor.operations);
}

void rank_fields(Fields& io, RankUsage& rank) {
  io.value("host", rank.host);
  io.value("cpus", rank.cpus);
  io.value("oversubscribed", rank.is_oversubscribed, sparse);
  if (!io.part("bytes_sent", rank.sent)) return;
  io.value("bytes_sent", rank.sent->bytes);
  io.value("messages_sent", rank.sent->messages);
}

void counts_fields(Fields& io, Counts& counts, Fields::Presence presence) {
  for (const Counter& counter : all_counters) {
    io.value(counter.name, counts.*counter.member, presence);
    io.require(counts.*counter.member <= most_count, "has a count above 2^52");
  }
}

void counters_fields(Fields& io, Counters& counters) {
  counts_fields(io, counters.total, usual);
  io.value("least_load_sectors", counters.least.loads);
  io.value("least_store_sectors", counters.least.stores);
  io.require(std::max(counters.least.loads, counters.least.stores) <= most_count,
             "has a count above 2^52");
  io.objects("worst_lines", counters.worst_lines, [](Fields& inner, LineCounts& line) {
    inner.value("file", line.file, required);
    inner.value("line", line.line, required);
    counts_fields(inner, line.counts, sparse);
  });
}

void work_fields(Fields& io, CallTrace& work) {
  io.objects("kernels", work.kernels, [](Fields& inner, Traced& kernel) {
    inner.value("name", kernel.name, required);
    inner.value("launches", kernel.count);
  });
  io.objects("library_calls", work.library_calls, [](Fields& inner, Traced& call) {
    inner.value("library", call.library, required);
    inner.value("name", call.name, required);
    inner.value("calls", call.count);
  });
  io.value("answer_from", work.answer_from, sparse);
  io.value("sees_launches", work.sees_launches, sparse);
}

void failure_fields(Fields& io, Result& result) {
  io.value("cause", result.failure->cause);
  io.value("output", result.failure->output, sparse);
  io.value("machine_fault", result.failure->is_machines, sparse);
  io.object("element", result.failure->element, element_fields);
  io.value("repeat", result.repeat, sparse);
  io.value("shrunk_case", result.shrunk_case, sparse);
  io.value("shrunk_text", result.shrunk_text, sparse);
  io.value("shrunk_repeat", result.shrunk_repeat, sparse);
}

// A report tells a baseline and a random case by their names alone.
CaseKind case_kind_in(const Result& result, bool is_counted_benchmark) {
  if (!result.case_file.empty()) return CaseKind::file;
  if (result.case_name.starts_with(random_case_prefix)) return CaseKind::random;
  return result.time || is_counted_benchmark ? CaseKind::benchmark : CaseKind::edge;
}

void result_fields(Fields& io, Result& result) {
  Verdict verdict = result.verdict();
  bool is_peer = result.role == Role::peer;
  bool is_named = is_peer && result.can_fail_run;
  io.value("problem", result.problem, required);
  io.value("solution", result.solution, required);
  io.value("case", result.case_name, required);
  io.value("device", result.device);
  io.value("threads", result.threads);
  io.value("ranks", result.ranks);
  io.require(result.threads > 0 && result.ranks > 0, "must have at least 1 thread and 1 rank");
  io.value("verdict", verdict, required);
  io.value("cache", result.cache);
  io.value("case_hash", result.case_hash);
  io.value("case_file", result.case_file, sparse);
  io.value("solution_hash", result.solution_hash, sparse);
  io.value("peer", is_peer, sparse);
  io.value("named", is_named, sparse);
  if (io.is_reading() && verdict != Verdict::pass) result.failure = Failure{verdict};
  if (result.failure) failure_fields(io, result);
  io.value("error_ratio", result.error_ratio, sparse);
  if (io.part("prepare_s", result.usage)) {
    io.value("prepare_s", result.usage->prepare_s);
    io.value("compile_s", result.usage->compile_s, sparse);
    io.value("extra_memory_bytes", result.usage->extra_memory_bytes);
    io.objects("per_rank", result.usage->ranks, rank_fields, sparse);
  }
  if (!result.failure) io.object("time", result.time, timing_fields);
  if (result.time) {
    io.object("speedup", result.speedup, speedup_fields);
    io.object("roofline", result.floor, [&](Fields& inner, Floor& floor) {
      floor_fields(inner, floor, result.time->seconds.median);
    });
  }
  if (!result.failure) io.object("counters", result.counters, counters_fields);
  bool is_counted_benchmark = result.counters && result.case_kind == CaseKind::benchmark;
  io.value("benchmark", is_counted_benchmark, sparse);
  io.object("suite_rule", result.suite_rule, [](Fields& inner, SuiteRule& rule) {
    inner.value("passed", rule.passed, required);
    inner.value("message", rule.message, sparse);
  });
  io.value("notes", result.notes, sparse);
  io.object("work", result.work, work_fields);
  if (!io.is_reading()) return;
  result.role = is_peer ? Role::peer : role_of_name(result.solution);
  result.can_fail_run = !is_peer || is_named;
  result.case_kind = case_kind_in(result, is_counted_benchmark);
}

void ceilings_fields(Fields& io, Ceilings& ceilings) {
  io.value("device", ceilings.device);
  io.value("threads", ceilings.threads);
  io.value("ranks", ceilings.ranks, sparse);
  io.value("cache", ceilings.cache);
  io.value("footprint_bytes", ceilings.footprint_bytes);
  // A report from another tool may lack a rate.
  io.positive("read_bytes_per_s", ceilings.read_bytes_per_s, sparse);
  io.positive("copy_bytes_per_s", ceilings.copy_bytes_per_s, sparse);
  io.positive("float32_operations_per_s", ceilings.float32_operations_per_s, sparse);
  io.positive("float64_operations_per_s", ceilings.float64_operations_per_s, sparse);
}

void gpu_fields(Fields& io, GpuInfo& gpu) {
  io.value("name", gpu.name);
  io.value("compute_capability", gpu.compute_capability);
  io.value("multiprocessors", gpu.multiprocessors);
  io.value("memory_bytes", gpu.memory_bytes);
  io.value("cache_bytes", gpu.cache_bytes);
  io.value("driver", gpu.driver);
  io.value("runtime", gpu.runtime);
  io.positive("stated_bytes_per_s", gpu.stated_bytes_per_s, sparse);
  io.value("compute_mode", gpu.compute_mode, sparse);
}

void machine_fields(Fields& io, MachineInfo& machine) {
  io.value("cpu", machine.cpu);
  io.value("architecture", machine.architecture);
  io.value("kernel", machine.kernel);
  io.value("vector_target", machine.vector_target);
  io.value("cpus", machine.cpus);
  io.value("memory_bytes", machine.memory_bytes);
  io.value("cache_bytes", machine.cache_bytes);
  io.value("load_average", machine.load_average);
  io.objects("ceilings", machine.ceilings, ceilings_fields);
  io.objects("gpus", machine.gpus, gpu_fields, sparse);
}

void build_fields(Fields& io, BuildInfo& build) {
  io.value("version", build.version);
  io.value("commit", build.commit);
  io.value("compiler", build.compiler);
  io.value("flags", build.flags);
}

void kernel_fields(Fields& io, KernelInfo& kernel) {
  io.value("name", kernel.name);
  io.value("architecture", kernel.architecture);
  io.value("registers", kernel.registers);
  io.value("shared_bytes", kernel.shared_bytes);
  io.value("local_bytes", kernel.local_bytes);
  io.value("spill_bytes", kernel.spill_bytes);
}

void solution_fields(Fields& io, SolutionInfo& solution) {
  io.value("problem", solution.problem, required);
  io.value("name", solution.name, required);
  io.value("path", solution.path);
  io.value("hash", solution.hash, sparse);
  io.value("source_hash", solution.source_hash, sparse);
  io.value("compiler", solution.compiler, sparse);
  io.value("flags", solution.flags, sparse);
  io.value("interpreter", solution.interpreter, sparse);
  io.value("versions", solution.versions, sparse);
  io.objects("kernels", solution.kernels, kernel_fields, sparse);
  io.value("loaded", solution.loaded, sparse);
}

void scope_fields(Fields& io, Scope& scope) {
  io.value("file", scope.file, sparse);
  io.value("name", scope.name, sparse);
  io.value("problem", scope.problem, sparse);
  io.value("dtypes", scope.dtypes);
  io.value("layouts", scope.layouts);
  io.value("ndim", scope.dimensions);
  std::vector<std::pair<std::string, Words>> attrs(scope.attrs.begin(), scope.attrs.end());
  io.objects("attrs", attrs, [](Fields& inner, auto& attr) {
    inner.value("name", attr.first, required);
    inner.value("values", attr.second);
  });
  scope.attrs = {attrs.begin(), attrs.end()};
  io.value("device", scope.device, sparse);
  io.value("timed", scope.timed);
  io.value("forbid", scope.forbidden, sparse);
}

void sandbox_fields(Fields& io, SandboxInfo& info) {
  io.value("landlock_abi", info.landlock_abi);
  io.value("allowed_reads", info.allowed_reads);
  io.value("memory_bytes", info.limits.memory_bytes);
  io.value("compiler_memory_bytes", info.limits.compiler_memory_bytes);
  io.value("scratch_bytes", info.limits.scratch_bytes);
  io.value("scratch_files", info.limits.scratch_files);
  io.value("processes", info.limits.processes);
  io.value("threads", info.limits.threads);
  io.value("call_s", info.limits.call_s);
  io.value("compile_s", info.limits.compile_s);
}

void gate_fields(Fields& io, Comparisons& all) {
  std::string method = all.is_paired ? "paired" : "stored";
  io.value("method", method);
  all.is_paired = method == "paired";
  io.value("old", all.old_label);
  io.value("new", all.new_label);
  io.value("threshold", all.threshold);
  io.value("confidence", all.confidence);
  io.value("unsure_fails", all.unsure_fails);
  io.value("notes", all.notes);
}

void counter_change_fields(Fields& io, CounterChange& change) {
  io.value("name", change.name, required);
  io.value("old", change.old_count, required);
  io.value("new", change.new_count, required);
  io.value("where", change.place, sparse);
}

void comparison_fields(Fields& io, Comparison& one, const Comparisons& all) {
  bool is_unnamed_peer = !one.can_fail_run;
  io.value("problem", one.problem, required);
  io.value("case", one.case_name, required);
  io.value("old_solution", one.old_solution, sparse);
  io.value("new_solution", one.new_solution, sparse);
  io.value("device", one.device);
  io.value("threads", one.threads);
  io.value("ranks", one.ranks);
  io.value("outcome", one.outcome, required);
  io.derived("fails", fails_gate(one, all));
  io.value("old_verdict", one.old_verdict, sparse);
  io.value("new_verdict", one.new_verdict, sparse);
  if (io.part("ratio", one.ratio)) ratio_fields(io, *one.ratio);
  io.positive("old_s", one.old_s, sparse);
  io.positive("new_s", one.new_s, sparse);
  io.value("threshold", one.threshold);
  io.value("workers", one.workers, sparse);
  io.value("peer", is_unnamed_peer, sparse);
  io.value("note", one.note, sparse);
  io.value("counted", one.is_counted, sparse);
  io.objects("counters", one.counters, counter_change_fields, sparse);
  one.can_fail_run = !is_unnamed_peer;
}

void tuning_fields(Fields& io, Tuning& tuning) {
  io.value("problem", tuning.problem, required);
  io.value("solution", tuning.solution, required);
  io.value("method", tuning.method);
  io.value("flags", tuning.flags, sparse);
  io.value("command", tuning.command, sparse);
  io.objects("variants", tuning.variants, [](Fields& inner, TunedVariant& variant) {
    inner.value("solution", variant.name, required);
    inner.value("flags", variant.flags);
    inner.value("outcome", variant.outcome, required);
    inner.object("over_best", variant.ratio, ratio_fields);
    inner.value("reason", variant.reason, sparse);
  });
  io.objects("cases", tuning.cases, [](Fields& inner, TunedCase& one) {
    inner.value("case", one.name, required);
    inner.value("best", one.best, required);
    inner.value("tied", one.tied);
  });
  io.value("notes", tuning.notes, sparse);
}

void contest_fields(Fields& io, Leaderboard& leaderboard) {
  io.value("problem", leaderboard.problem);
  io.value("anchor", leaderboard.baseline);
  io.value("cases", leaderboard.cases);
  io.objects("fast_p", leaderboard.fast_p, fast_share_fields);
  io.value("notes", leaderboard.notes);
}

void standing_fields(Fields& io, Standing& standing) {
  io.value("solution", standing.name, required);
  io.value("path", standing.path);
  io.value("passed", standing.passed);
  io.value("required", standing.required);
  io.value("reason", standing.reason, sparse);
  io.value("rank", standing.place, sparse);
  if (standing.place == 0) return;
  io.object("speedup", standing.speedup, ratio_fields);
  io.value("time_s", standing.seconds);
  io.value("roofline", standing.roofline);
  io.value("extra_memory_bytes", standing.memory_bytes);
  io.value("prepare_s", standing.prepare_s);
  io.value("finalist", standing.is_finalist);
}

}  // namespace

void report_fields(Fields& io, Report& report) {
  Conclusion conclusion = io.is_reading() ? Conclusion{} : conclusion_of(report);
  io.derived("schema", std::string(report_schema));
  io.value("seed", report.seed);
  io.value("complete", report.complete);
  io.value("created", report.created);
  io.value("command", report.command);
  io.value("commit", report.commit, sparse);
  io.value("commit_time", report.commit_time, sparse);
  io.value("commit_depth", report.commit_depth, sparse);
  io.object("machine", report.machine, machine_fields);
  io.object("build", report.build, build_fields);
  io.derived("verdict", conclusion.verdict);
  io.value("doubts", conclusion.doubts, sparse);
  io.derived("not_covered", conclusion.not_covered, sparse);
  io.derived("marks", conclusion.marks, sparse);
  io.value("precision", report.precision, sparse);
  io.value("forbid", report.forbidden, sparse);
  io.object("scope", report.scope, scope_fields);
  io.object("sandbox", report.sandbox, sandbox_fields);
  io.object("tuning", report.tuning, tuning_fields);
  if (io.part("comparisons", report.comparisons)) {
    io.object("gate", *report.comparisons, gate_fields);
    io.objects("comparisons", report.comparisons->cases, [&](Fields& inner, Comparison& one) {
      comparison_fields(inner, one, *report.comparisons);
    });
  }
  if (io.part("ranking", report.leaderboard)) {
    io.object("contest", *report.leaderboard, contest_fields);
    io.objects("ranking", report.leaderboard->standings, standing_fields);
  }
  io.object("eval", report.evaluation, evaluation_fields);
  io.objects("solutions", report.solutions, solution_fields);
  std::set<ResultKey> seen;
  io.objects(
      "results", report.results,
      [&](Fields& inner, Result& result) {
        result_fields(inner, result);
        if (!seen.insert(result.key()).second)
          inner.require(false, fmt::format("repeats an earlier result ({}, solution {}, case {})",
                                           result.problem, result.solution, result.case_name));
      },
      required);
  if (!io.is_reading() || conclusion.doubts.empty()) return;
  // Those that follow from the rest are worked out again, since the rest may be replaced.
  const Words implied = conclusion_of(report).doubts;
  std::ranges::copy_if(conclusion.doubts, std::back_inserter(report.doubts),
                       [&](const std::string& doubt) { return !contains(implied, doubt); });
}

}  // namespace kj

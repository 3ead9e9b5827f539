// A Report as JSON. read.cpp is its mirror.
#include "model/reports/json.hpp"
#include "model/reports/report.hpp"
#include "model/reports/sections.hpp"

namespace kj {
namespace {

void write_failure(JsonOut out, const Failure& failure) {
  out.set("cause", failure.cause);
  out.set_if_any("output", failure.output);
  if (failure.is_machines) out.set("machine_fault", true);
  if (const auto& element = failure.element) {
    out.object("element", [&](JsonOut written) {
      written.set("output", element->output);
      written.set("index", element->index);
      written.set("expected", element->expected);
      written.set("got", element->got);
      written.set("bound", element->bound);
    });
  }
}

void write_gpu_timing(JsonOut out, const GpuTiming& gpu) {
  out.set("host_s", gpu.host_s);
  out.set("allowance_s", gpu.allowance_s);
  out.set("replaced_samples", gpu.replaced_samples);
  out.set("unheld_samples", gpu.unheld_samples);
  out.set("throttled_samples", gpu.throttled_samples);
  out.set("retaken_rounds", gpu.retaken_rounds);
  if (gpu.sm_mhz.empty()) return;
  out.set("sm_mhz", gpu.sm_mhz);
  out.set("memory_mhz", gpu.memory_mhz);
}

void write_time(JsonOut out, const Timing& time) {
  out.set("median_s", time.seconds.median);
  out.set("low_s", time.seconds.low);
  out.set("high_s", time.seconds.high);
  out.set("samples_s", time.samples.values);
  out.set("round", time.samples.rounds);
  out.set("worker", time.samples.workers);
  out.set("calls_per_sample", time.calls_per_sample);
  out.set("repeated_content", time.repeated_content);
  out.set("clock", time.clock);
  if (time.is_oversubscribed) out.set("oversubscribed", true);
  if (time.gpu) out.object("gpu", [&](JsonOut gpu) { write_gpu_timing(gpu, *time.gpu); });
}

void write_speedup(JsonOut out, const Speedup& speedup) {
  out.set("over", speedup.over);
  write_ratio(out, speedup.ratio);
  out.set_if_any("over_hash", speedup.over_hash);
  if (speedup.over_s > 0) out.set("over_s", speedup.over_s);
}

void write_roofline(JsonOut out, const Floor& floor, const Timing& time) {
  out.set("fraction", floor.seconds / time.seconds.median);
  out.set("bound", floor.bound);
  out.set("floor_s", floor.seconds);
  out.set("bytes", floor.bytes);
  out.set("operations", floor.operations);
}

void write_rank(JsonOut out, const RankUsage& rank) {
  out.set("host", rank.host);
  out.set("cpus", rank.cpus);
  if (rank.is_oversubscribed) out.set("oversubscribed", true);
  if (rank.sent) {
    out.set("bytes_sent", rank.sent->bytes);
    out.set("messages_sent", rank.sent->messages);
  }
}

void write_measures(JsonOut out, const Result& result) {
  if (result.error_ratio) out.set("error_ratio", *result.error_ratio);
  if (result.usage) {
    out.set("prepare_s", result.usage->prepare_s);
    out.set("extra_memory_bytes", result.usage->extra_memory_bytes);
    if (!result.usage->ranks.empty()) out.list("per_rank", result.usage->ranks, write_rank);
  }
  if (!result.time) return;
  out.object("time", [&](JsonOut time) { write_time(time, *result.time); });
  if (result.speedup)
    out.object("speedup", [&](JsonOut speedup) { write_speedup(speedup, *result.speedup); });
  if (result.floor) {
    out.object("roofline",
               [&](JsonOut roofline) { write_roofline(roofline, *result.floor, *result.time); });
  }
}

void write_result(JsonOut out, const Result& result) {
  out.set("problem", result.problem);
  out.set("solution", result.solution);
  out.set("case", result.case_name);
  out.set("device", result.device);
  out.set("threads", result.threads);
  out.set("ranks", result.ranks);
  out.set("verdict", to_string(result.verdict()));
  out.set("cache", result.cache);
  out.set("case_hash", result.case_hash);
  out.set_if_any("case_file", result.case_file);
  out.set_if_any("solution_hash", result.solution_hash);
  if (result.is_peer) out.set("peer", true);
  if (result.is_peer && result.can_fail_run) out.set("named", true);
  if (result.failure) write_failure(out, *result.failure);
  out.set_if_any("repeat", result.repeat);
  out.set_if_any("shrunk_case", result.shrunk_case);
  out.set_if_any("shrunk_text", result.shrunk_text);
  out.set_if_any("shrunk_repeat", result.shrunk_repeat);
  write_measures(out, result);
  if (!result.notes.empty()) out.set("notes", result.notes);
}

void write_ceilings(JsonOut out, const Ceilings& ceilings) {
  out.set("device", ceilings.device);
  out.set("threads", ceilings.threads);
  if (ceilings.ranks > 0) out.set("ranks", ceilings.ranks);
  out.set("cache", ceilings.cache);
  out.set("footprint_bytes", ceilings.footprint_bytes);
  // A report from another tool may lack a rate, which is then read as 0.
  const auto set_rate = [&](const char* key, double rate) {
    if (rate > 0) out.set(key, rate);
  };
  set_rate("read_bytes_per_s", ceilings.read_bytes_per_s);
  set_rate("copy_bytes_per_s", ceilings.copy_bytes_per_s);
  set_rate("float32_operations_per_s", ceilings.float32_operations_per_s);
  set_rate("float64_operations_per_s", ceilings.float64_operations_per_s);
}

void write_gpu(JsonOut out, const GpuInfo& gpu) {
  out.set("name", gpu.name);
  out.set("compute_capability", gpu.compute_capability);
  out.set("multiprocessors", gpu.multiprocessors);
  out.set("memory_bytes", gpu.memory_bytes);
  out.set("cache_bytes", gpu.cache_bytes);
  out.set("driver", gpu.driver);
  out.set("runtime", gpu.runtime);
  if (gpu.stated_bytes_per_s > 0) out.set("stated_bytes_per_s", gpu.stated_bytes_per_s);
  out.set_if_any("compute_mode", gpu.compute_mode);
}

void write_kernel(JsonOut out, const KernelInfo& kernel) {
  out.set("name", kernel.name);
  out.set("architecture", kernel.architecture);
  out.set("registers", kernel.registers);
  out.set("shared_bytes", kernel.shared_bytes);
  out.set("local_bytes", kernel.local_bytes);
  out.set("spill_bytes", kernel.spill_bytes);
}

void write_solution(JsonOut out, const SolutionInfo& solution) {
  out.set("problem", solution.problem);
  out.set("name", solution.name);
  out.set("path", solution.path);
  out.set_if_any("hash", solution.hash);
  out.set_if_any("source_hash", solution.source_hash);
  out.set_if_any("compiler", solution.compiler);
  out.set_if_any("flags", solution.flags);
  out.set_if_any("interpreter", solution.interpreter);
  if (!solution.kernels.empty()) out.list("kernels", solution.kernels, write_kernel);
  if (!solution.loaded.empty()) out.set("loaded", solution.loaded);
}

void write_machine(JsonOut out, const MachineInfo& machine) {
  out.set("cpu", machine.cpu);
  out.set("architecture", machine.architecture);
  out.set("kernel", machine.kernel);
  out.set("vector_target", machine.vector_target);
  out.set("cpus", machine.cpus);
  out.set("memory_bytes", machine.memory_bytes);
  out.set("cache_bytes", machine.cache_bytes);
  out.set("load_average", machine.load_average);
  out.list("ceilings", machine.ceilings, write_ceilings);
  if (!machine.gpus.empty()) out.list("gpus", machine.gpus, write_gpu);
}

}  // namespace

void write_ratio(JsonOut out, const Estimate& ratio) {
  out.set("ratio", ratio.median);
  out.set("low", ratio.low);
  out.set("high", ratio.high);
}

std::string to_json(const Report& report) {
  return json_text([&](JsonOut root) {
    root.set("schema", "kjudge-report/1");
    root.set("seed", static_cast<std::int64_t>(report.seed));
    root.set("complete", report.complete);
    root.set("created", report.created);
    root.set("command", report.command);
    root.set_if_any("commit", report.commit);
    root.set_if_any("commit_time", report.commit_time);
    if (report.commit_depth > 0) root.set("commit_depth", report.commit_depth);
    root.object("machine", [&](JsonOut machine) { write_machine(machine, report.machine); });
    root.object("build", [&](JsonOut build) {
      build.set("version", report.build.version);
      build.set("commit", report.build.commit);
      build.set("compiler", report.build.compiler);
      build.set("flags", report.build.flags);
    });
    write_sections(root, report);
    root.list("solutions", report.solutions, write_solution);
    root.list("results", report.results, write_result);
  });
}

}  // namespace kj

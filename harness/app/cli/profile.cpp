// `profile`: trusted solutions under Google Benchmark in this very process, where perf and gdb can
// see them. Nothing is checked and nothing is contained.
#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <hwy/targets.h>

#include <algorithm>

#include "app/cli/command.hpp"
#include "app/cli/job_options.hpp"
#include "app/cli/judging.hpp"
#include "app/cli/overwriting.hpp"
#include "app/judging/builds.hpp"
#include "base/system/clock.hpp"
#include "base/system/machine.hpp"
#include "engine/process/worker_binding.hpp"
#include "model/tensors/inputs.hpp"
#include "worker/calls.hpp"
#include "worker/runner.hpp"

namespace kj {
namespace {

const std::string benchmark_prefix = "--benchmark_";

// Returns the solution's message unless all went well.
std::optional<std::string> measure(benchmark::State& state, const Task& task,
                                   const Solution& solution, const Settings& settings,
                                   Verdict& verdict) {
  const Runner runner = native_runner();
  Reply reply;
  verdict = Verdict::crash;
  if (runner.load(solution.loadable.c_str(), &reply.device, reply.message.data(),
                  std::ssize(reply.message)) != Status::ok)
    return reply.message.data();

  const Buffers inputs(TensorRole::input, task.input_specs(), 1, Alignment::aligned);
  const Buffers outputs(TensorRole::output, task.outputs, 1, Alignment::aligned);
  InputMaker(task, settings.seed).fill(inputs, 1, "profile");
  Calls calls(describe_setup(task.item.attrs, inputs, outputs, 1, settings.threads,
                             {task.in_place, task.problem->weights}),
              inputs.base(), outputs.base());
  calls.alias_in_place();
  refresh_in_place(task.in_place, inputs.tensors(0), outputs.tensors(0));
  Status status = runner.prepare(calls.all().data(), 1, nullptr);
  if (status == Status::ok) {
    status = runner.run(0, 1, 1);  // Starts the threads.
    // Only the call is timed. With warm caches nothing else is in the loop, nor in a profile of it.
    while (status == Status::ok && state.KeepRunning()) {
      refresh_in_place(task.in_place, inputs.tensors(0), outputs.tensors(0));
      if (settings.cache == CacheRule::cold) {
        inputs.apply(CacheRule::cold, 1);
        outputs.apply(CacheRule::cold, 1);
      }
      const double start_s = now_s();
      status = runner.run(0, 1, 1);
      state.SetIterationTime(now_s() - start_s);
    }
    runner.release();
  }
  if (status != Status::ok) {
    if (status == Status::unsupported) verdict = Verdict::unsupported;
    return calls.message();
  }
  verdict = Verdict::pass;
  const Cost cost = task.problem->cost(task.item);
  state.SetBytesProcessed(static_cast<std::int64_t>(cost.bytes_read + cost.bytes_written) *
                          state.iterations());
  if (cost.operations > 0)
    state.counters["flops"] = {cost.operations, benchmark::Counter::kIsIterationInvariantRate};
  return std::nullopt;
}

// Counts the verdicts of the benchmarks that run, and the faults of solutions that cannot. False if
// a named solution cannot.
bool register_plan(const ProblemPlan& plan, const Job& job, std::map<Verdict, int>& verdicts) {
  bool has_all_named = true;
  for (const Solution& solution : plan.solutions) {
    std::optional<Failure> obstacle = solution.unusable;
    if (solution.language == Language::python || plan.problem->distribution ||
        solution.device != Device::cpu) {
      obstacle =
          Failure{Verdict::skipped, "only compiled CPU solutions on one rank run in this process"};
    }
    if (obstacle) {
      if (is_fault(obstacle->verdict)) ++verdicts[obstacle->verdict];
      has_all_named &= !solution.is_named;
      if (solution.is_named)
        print(printable(fmt::format("{}: {}: {}\n{}", solution.name, to_string(obstacle->verdict),
                                    obstacle->cause, obstacle->output),
                        true),
              stderr);
      continue;
    }
    for (const Task& task : plan.tasks) {
      if (!task.is_timed() && !job.selection.filter) continue;
      const auto body = [&](benchmark::State& state) {
        Verdict verdict = Verdict::skipped;
        const auto message = task.needed_bytes() > available_memory_bytes()
                                 ? "it does not fit in memory"
                                 : measure(state, task, solution, job.settings, verdict);
        if (message) state.SkipWithError(printable(to_string(verdict) + ": " + *message).c_str());
        ++verdicts[verdict];
      };
      const std::string name =
          printable(fmt::format("{}/{}/{}", plan.problem->name, solution.name, task.item.name));
      benchmark::RegisterBenchmark(name.c_str(), body)
          ->UseManualTime()
          ->Unit(benchmark::kMicrosecond);
    }
  }
  return has_all_named;
}

std::string out_format(const Words& flags) {
  if (contains(flags, "--benchmark_out_format=csv")) return "csv";
  return contains(flags, "--benchmark_out_format=console") ? "table" : "json";
}

// The library keeps pointers into `flags`.
void start_library(Words& flags, const Words& inputs) {
  flags.insert(flags.begin(), "kjudge profile");
  // The library answers a bad value by ending the process, with statuses that mean otherwise here.
  for (const std::string& flag : flags) {
    const std::string name = split(flag, '=')[0];
    const std::string value = flag.substr(std::min(name.size() + 1, flag.size()));
    if (name == "--benchmark_out") prepare_output(value, out_format(flags), inputs);
    if (name.ends_with("_format") && !contains({"console", "json", "csv"}, value))
      throw UsageError(unknown_name(name, value, {"console", "json", "csv"}));
    if (name.ends_with("_time_unit") && !contains({"ns", "us", "ms", "s"}, value))
      throw UsageError(unknown_name(name, value, {"ns", "us", "ms", "s"}));
  }
  std::vector<char*> pointers(flags.size());
  std::ranges::transform(flags, pointers.begin(), [](std::string& flag) { return flag.data(); });
  int count = static_cast<int>(pointers.size());
  benchmark::Initialize(&count, pointers.data());
  if (count > 1) throw UsageError(fmt::format("Google Benchmark has no option '{}'", pointers[1]));
}

ExitStatus profile(const Arguments& arguments) {
  Words problems;
  Words flags;
  for (const std::string& word : arguments.positional())
    (word.starts_with(benchmark_prefix) ? flags : problems).push_back(word);
  Job job = parse_job(arguments, problems);
  if (job.thread_counts.size() > 1) throw UsageError("profile takes one number for --threads");
  // Flushing takes longer than a small call, which the library would repeat for minutes.
  if (job.settings.cache == CacheRule::cold)
    flags.insert(flags.begin(), "--benchmark_min_time=0.1");
  start_library(flags, inputs_of(job));
  job.selection.random_cases = 0;
  std::vector<ProblemPlan> plans = make_plans(job.selection, job.settings.seed);

  for (const auto& [name, value] : job.settings.thread_environment())
    setenv(name.c_str(), value.c_str(), 1);
  if (!job.settings.vector_target.empty())
    hwy::SetSupportedTargetsForTest(vector_target_bit(job.settings.vector_target));
  set_affinity(job.settings.used_cpus());
  Progress progress(false);
  std::map<Verdict, int> verdicts;
  bool has_all_named = true;
  for (ProblemPlan& plan : plans) {
    build_solutions(job, plan, progress);
    has_all_named &= register_plan(plan, job, verdicts);
  }
  const std::size_t matched = benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  if (std::ranges::any_of(verdicts, [](const auto& entry) { return is_fault(entry.first); }))
    return exit_solution_failed;
  if (matched == 0 && !benchmark::GetBenchmarkFilter().empty())
    throw UsageError("--benchmark_filter matches no benchmark");
  // There are no verdicts under --benchmark_list_tests.
  const bool none_passed = !verdicts.empty() && !verdicts.contains(Verdict::pass);
  return matched == 0 || none_passed || !has_all_named ? exit_inconclusive : exit_ok;
}

Command profile_command() {
  return {"profile",
          "[PROBLEM...] [--benchmark_FLAG=VALUE...]",
          "Run trusted solutions in this process under Google Benchmark, for perf or gdb",
          "profile argmin --solution cpu --cache warm --benchmark_repetitions=3",
          job_options(),
          profile,
          benchmark_prefix};
}

const CommandEntry profile_entry(100, profile_command);

}  // namespace
}  // namespace kj

#include "app/cli/job_options.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/cli/problem_options.hpp"
#include "app/cli/sandbox_options.hpp"
#include "base/system/credentials.hpp"
#include "base/system/errors.hpp"
#include "base/system/hash.hpp"
#include "base/system/machine.hpp"
#include "base/system/paths.hpp"
#include "base/system/process.hpp"
#include "catalog/problems/solutions.hpp"
#include "engine/backends/gpu/assignment.hpp"
#include "engine/verify/precision.hpp"

namespace kj {
namespace {

Topology parse_topology(const Arguments& arguments) {
  const std::optional<std::string> text = arguments.text("cpus");
  if (!text) return find_topology();
  const std::optional<Cpus> cpus = parse_cpu_list(*text);
  if (!cpus) throw UsageError(fmt::format("--cpus takes a list such as 0-3,8, not '{}'", *text));
  const Cpus allowed = affinity();
  for (const int cpu : *cpus) {
    if (std::ranges::count(allowed, cpu) > 0) continue;
    throw UsageError(
        fmt::format("--cpus names CPU {}, which this process may not use (it may use {})", cpu,
                    field(read_if_present("/proc/self/status"), "Cpus_allowed_list")));
  }
  return {*cpus, static_cast<int>(cpus->size())};
}

void require_startable(const std::optional<fs::path>& python) {
  try {
    if (python) run_to_end({{*python, "--version"}}, 10);
  } catch (const std::system_error& error) {
    throw UsageError(fmt::format("--python: {}", error.what()));
  }
}

// The GPU suite's cases are large, and one call is sample enough.
void parse_schedule(const Arguments& arguments, Job& job) {
  const Suite suite = job.selection.suite;
  const Schedule usual = suite == Suite::full  ? Schedule{5, 4}
                         : suite == Suite::gpu ? Schedule{3, 2, 0.5e-3}
                                               : Schedule{4, 3};
  job.schedule = {static_cast<int>(arguments.integer("workers", 2, 1000).value_or(usual.workers)),
                  static_cast<int>(arguments.integer("rounds", 1, 100'000).value_or(usual.rounds)),
                  arguments.has("sample") ? arguments.seconds("sample") : usual.sample_s};
  job.reuses_workers = suite != Suite::full && !arguments.has("workers");
}

Selection parse_selection(const Arguments& arguments, const Words& problems) {
  Selection selection{problems,
                      arguments.all("solution"),
                      arguments.all("case"),
                      arguments.choice<Suite>("suite"),
                      arguments.text("filter"),
                      arguments.integer("random-cases", 0, 1'000'000)};
  selection.max_bytes = arguments.bytes("max-bytes");
  if (selection.max_bytes && !selection.case_files.empty())
    throw UsageError("--max-bytes scales the built-in cases, and --case replaces them: drop one");
  selection.scope = parse_scope(arguments);
  selection.problems = problems_in(selection.scope.get(), problems);
  if (arguments.has("precision"))
    selection.precision = arguments.choice("precision", precision_names());
  return selection;
}

void parse_saving(const Arguments& arguments, Job& job) {
  for (const char* option : {"save-outputs", "shrink-to"}) {
    if (const auto folder = arguments.text(option)) prepare_to_write(fs::path(*folder) / "file");
  }
  if (const auto folder = arguments.text("save-outputs"))
    job.settings.save_outputs = fs::absolute(*folder);
  if (arguments.has("no-shrink")) return;
  const std::string results = environment("KJUDGE_RESULTS");
  job.shrink_folder =
      arguments.text("shrink-to")
          .value_or((results.empty() ? build_cache_folder() : fs::path(results)) / "shrunk");
}

void parse_device(const Arguments& arguments, Job& job) {
  const Scope* scope = job.selection.scope.get();
  std::string device = arguments.text("device").value_or(
      scope != nullptr && scope->device ? to_string(*scope->device) : "");
  job.counted_work = static_cast<double>(
      arguments.integer("max-work", 1, std::int64_t{1} << 40).value_or(default_counted_work));
  if (arguments.has("counters")) {
    if (arguments.has("sanitize"))
      throw UsageError("nothing is counted under --sanitize: drop it or --counters");
    if (!contains({"", "cuda", "cuda-emulated"}, device))
      throw UsageError("--counters runs CUDA solutions on the emulator, not on --device " + device);
    device = to_string(Device::cuda_emulated);
    job.counting = Counting::asked;
    job.selection.is_timed_only = !job.selection.filter;
  }
  job.build.cuda = device::parse_choice(
      device, arguments.has("sanitize") ? arguments.choice("sanitize", {"address", "thread"}) : "");
  if (job.counting == Counting::asked) {
    job.selection.max_work = job.counted_work;
  } else if (job.selection.suite == Suite::gpu && !job.build.cuda.takes_cpu &&
             job.build.cuda.emulates()) {
    job.selection.max_work =
        arguments.has("max-work") ? job.counted_work : device::work_in_scaled_suite;
  }
}

void parse_ranks(const Arguments& arguments, Job& job) {
  job.rank_counts = arguments.integers("ranks", 1, limits::ranks);
  if (const std::optional<std::string> hostfile = arguments.text("hostfile")) {
    if (trim(read_file(*hostfile)).empty()) throw UsageError(*hostfile + ": it names no host");
    job.settings.hostfile = *hostfile;
  }
  const Words& launcher = job.settings.launcher = arguments.shell_words("launcher");
  if (arguments.has("launcher") && (launcher.empty() || !find_program(launcher[0])))
    throw UsageError(
        fmt::format("--launcher '{}' does not start with a program", *arguments.text("launcher")));
  if (job.settings.has_other_hosts() && arguments.has("cpus"))
    throw UsageError("--cpus is for one machine (have the launcher bind the ranks instead)");
}

}  // namespace

Options machine_options() {
  return {{"threads", "N[,N...]",
           "threads for each solution (default: the physical cores of one NUMA node)"},
          {"cpus", "LIST", "the CPUs to pin threads to, such as 0-3,8"},
          {"cache", "cold|warm",
           "flush the tensors from the caches before each sample, or read them in (default: cold)"},
          {"python", "PATH", "the interpreter for Python solutions"}};
}

Options job_options() {
  Options options{
      {"solution", "NAME|PATH",
       "a shipped solution, a .cpp, .c, .cu, .py or .so file, a folder or an archive; repeatable "
       "(default: "
       "all shipped)",
       true},
      {"case", "FILE", "a case file, instead of the built-in cases; repeatable", true},
      {"suite", "quick|full|gpu", "which built-in cases, and how many rounds (default: quick)"},
      {"max-bytes", "SIZE", "scale each built-in case down until its tensors take no more"},
      {"filter", "REGEX", "only the cases whose names match"},
      {"seed", "N", "repeats a run's inputs (default: a fresh one)"},
      {"flags", "TEXT",
       "more compiler flags for source files, such as \"-DTILE=8 -Iinclude\"; repeatable", true},
      {"libs", "TEXT", "libraries for source files, such as \"-Llib -lhwy\"; repeatable", true},
      {"env", "NAME",
       "pass this variable on to solutions and builds, though it looks like a credential or there "
       "is a sandbox; repeatable",
       true},
      {"vector-target", "NAME",
       "the Highway target to use, of those that `doctor` lists (default: the best)"}};
  options.push_back(problems_option());
  append(options, machine_options());
  return options;
}

Option max_work_option() {
  return {"max-work", "N",
          "scale cases down to so many elements and operations (default for the emulator's "
          "counters: 1048576)"};
}

Options schedule_options() {
  return {{"workers", "N",
           "fresh processes that each solution is timed in (default: 4; 5 in the full suite, 3 in "
           "the gpu suite)"},
          {"rounds", "N",
           "samples from each worker (default: 3; 4 in the full suite, 2 in the gpu suite)"}};
}

Job parse_job(const Arguments& arguments, const Words& problems, bool obeys_sandbox) {
  for (const std::string& name : arguments.all("env")) {
    if (name.empty() || name.find('=') != std::string::npos)
      throw UsageError("--env takes the name of a variable, without its value");
  }
  pass_on_variables(arguments.all("env"));
  Job job;
  job.selection = parse_selection(arguments, problems);
  job.build = {arguments.shell_words("flags"), arguments.shell_words("libs"),
               arguments.text("python").value_or("")};
  parse_device(arguments, job);
  if (arguments.has("python")) require_startable(find_python(job.build.python));

  const Topology topology = parse_topology(arguments);
  job.thread_counts = arguments.integers("threads", 1, 1024);
  job.has_thread_counts = !job.thread_counts.empty();
  if (job.thread_counts.empty()) job.thread_counts = {topology.default_threads};

  Settings& settings = job.settings;
  settings.seed = arguments.has("seed") ? *arguments.integer("seed", 0, most_seed)
                                        : derive_noise(0, random_token()).bits(0) & most_seed;
  settings.threads = job.thread_counts[0];
  settings.cpus = topology.cpus;
  settings.cache = arguments.choice<CacheRule>("cache");
  settings.timeout_s =
      arguments.seconds("timeout").value_or(job.selection.suite == Suite::quick ? 10 : 60);
  settings.compile_timeout_s = arguments.seconds("compile-timeout")
                                   .value_or(std::clamp(30 * settings.timeout_s, 20.0, 600.0));
  settings.memory_limit_bytes =
      arguments.bytes("memory-limit")
          .value_or(std::min<std::int64_t>(available_memory_bytes() / 2, std::int64_t{8} << 30));
  if (arguments.has("vector-target"))
    settings.vector_target = arguments.choice("vector-target", vector_targets());
  settings.show_output = arguments.has("show-output");
  settings.forbidden = job.selection.scope ? job.selection.scope->forbidden
                                           : parse_libraries(arguments.all("forbid"));
  parse_ranks(arguments, job);
  parse_saving(arguments, job);

  parse_schedule(arguments, job);
  job.time_partial = arguments.has("time-partial");
  job.adds_baseline = !arguments.has("no-baseline");
  job.stop_at_first_failure = arguments.has("fail-fast");
  if (job.time_partial && job.stop_at_first_failure)
    throw UsageError("--time-partial goes on after a failure, and --fail-fast does not: drop one");

  job.lasting_options = problem_words(arguments);
  append(job.lasting_options,
         arguments.given({"random-cases", "max-bytes", "max-work", "flags", "libs", "python",
                          "vector-target", "cpus", "cache", "timeout", "compile-timeout",
                          "memory-limit", "device", "sanitize", "hostfile", "launcher", "precision",
                          "env", "forbid"}));
  if (obeys_sandbox && arguments.has("sandbox")) confine_job(arguments, job);
  if (obeys_sandbox && arguments.has("allow-read") && !arguments.has("sandbox"))
    throw UsageError("--allow-read needs --sandbox");
  return job;
}

}  // namespace kj

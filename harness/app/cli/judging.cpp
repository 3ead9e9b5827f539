#include "app/cli/judging.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "app/cli/command.hpp"
#include "app/cli/job_options.hpp"
#include "app/cli/parts.hpp"
#include "app/cli/problem_options.hpp"
#include "app/cli/sandbox_options.hpp"
#include "app/judging/provenance.hpp"
#include "base/system/credentials.hpp"
#include "base/system/paths.hpp"
#include "catalog/problems/problems.hpp"
#include "model/reports/conclusion.hpp"

namespace kj {
namespace {

std::string command_line() {
  Words words = split(read_if_present("/proc/self/cmdline"), '\0');
  words.pop_back();
  if (!words.empty()) words[0] = program_name();
  return shell_command(words);
}

}  // namespace

Options judging_options(const Words& left_out) {
  Options options = job_options();
  append(
      options,
      {{"device", "cpu|cuda[:N]",
        "only the solutions for this device; cuda-emulated uses the emulator even where there is a "
        "GPU"},
       {"sanitize", "address|thread",
        "emulate the CUDA solutions under ASan and UBSan, or under TSan"},
       {"ranks", "N[,N...]",
        "ranks for distributed problems, which share out the default threads (default: 2, or the "
        "number of GPUs)"},
       {"hostfile", "FILE", "run the ranks on these hosts, listed as for mpirun"},
       {"launcher", "COMMAND", "start the ranks with this, such as \"srun --mpi=pmix -n {ranks}\""},
       {"random-cases", "N", "how many random cases (default: 40, or 200 in the full suite)"},
       {"fail-fast", "", "skip a solution's remaining cases once it has failed one"},
       {"timeout", "SECONDS",
        "the limit for one call (default: 10, or 60 in the full and gpu suites)"},
       {"compile-timeout", "SECONDS",
        "what a Python solution's first call on a case may take beyond that (default: 30 times as "
        "much, from 20 to 600)"},
       {"memory-limit", "SIZE",
        "what a solution may allocate (default: 8G, or half of what is available)"},
       {"require", "PART,...", "exit 3 unless the machine has these: " + join(part_names(), ", "),
        true},
       {"precision", "tf32|bf16|fp16",
        "allow for a kernel that rounds its operands to this precision"},
       {"forbid", "LIBRARY,...",
        "a solution that computes with one of these is a violation: " + join(library_names(), ", "),
        true},
       {"shrink-to", "DIR", "where to save the small case that a failure is reduced to"},
       {"no-shrink", "", "do not reduce failures"},
       {"json", "FILE", "write the report here; - for standard output"},
       {"show-output", "", "pass on what solutions print"},
       {"verbose,v", "", "show every case and every failure"}});
  append(options, scope_options());
  append(options, sandbox_options());
  std::erase_if(options, [&](const Option& option) { return contains(left_out, option.name); });
  return options;
}

void require_parts(const Arguments& arguments, const Job& job) {
  Words missing;
  for (const std::string& name : arguments.items("require")) {
    if (const Part part = find_part(name, job.build); !part.is_present)
      missing.push_back(fmt::format("{} is required, but {}", name, part.detail));
  }
  if (!missing.empty()) throw std::runtime_error(join(missing, "; "));
}

void hold_to_gpu(const Arguments& arguments, Report& report, bool is_timed) {
  if (!contains(arguments.items("require"), "cuda")) return;
  std::string why = "no CUDA solution was chosen for the GPU";
  for (const Result& result : report.results) {
    if (result.device != Device::cuda) continue;
    if (is_timed ? result.time.has_value() : !result.failure) return;
    why = result.failure ? result.solution + ": " + result.failure->cause
                         : "no timed case was chosen, or none was passed";
  }
  report.doubts.push_back(fmt::format("cuda is required, but nothing {} on a GPU ({})",
                                      is_timed ? "was timed" : "passed", why));
  print("kjudge: " + printable(report.doubts.back()) + "\n", stderr);
}

std::exception_ptr complete_report(Report& report, const std::function<void()>& work) {
  try {
    work();
    report.complete = true;
    return nullptr;
  } catch (const std::exception& error) {
    report.doubts.push_back(without_credentials(error.what()));
    return std::current_exception();
  }
}

ExitStatus exit_status(const Report& report, const std::exception_ptr& error) {
  const Conclusion conclusion = conclusion_of(report);
  if (error && conclusion.verdict != RunVerdict::fail) std::rethrow_exception(error);
  return conclusion.exit_status();
}

std::optional<fs::path> report_path(const Arguments& arguments, const Report& report,
                                    bool is_timed) {
  std::optional<fs::path> path = arguments.text("json");
  if (const std::string folder = environment("KJUDGE_RESULTS");
      !path && is_timed && !folder.empty()) {
    std::string name = fmt::format("{}-{}.json", report.created, getpid());
    std::erase(name, ':');
    path = fs::path(folder) / name;
  }
  return path;
}

Words inputs_of(const Job& job) {
  const Scope scope = job.selection.scope ? *job.selection.scope : Scope{};
  Words inputs{scope.file, current_project().file, job.settings.hostfile};
  for (const Words& more : {job.selection.case_files, job.selection.solutions, scope.timed})
    append(inputs, more);
  return inputs;
}

Report start_report(const Job& job) {
  return {
      .seed = job.settings.seed,
      .created = timestamp(),
      .command = command_line(),
      .machine = describe_machine(job.settings.cpus, job.settings.vector_target),
      .build = describe_build(),
      .precision = job.selection.precision,
      .forbidden = job.settings.forbidden,
      .scope = job.selection.scope ? std::optional(*job.selection.scope) : std::nullopt,
      .sandbox = job.settings.sandbox ? std::optional(job.settings.sandbox->info) : std::nullopt};
}

}  // namespace kj

// `tune`: the best values for a solution's parameters.
#include <fmt/format.h>

#include <algorithm>

#include "app/cli/command.hpp"
#include "app/cli/job_options.hpp"
#include "app/cli/judging.hpp"
#include "app/cli/outputs.hpp"
#include "app/tune/recommendation.hpp"
#include "app/tune/variant_checks.hpp"
#include "app/tune/variant_timing.hpp"
#include "base/system/credentials.hpp"
#include "base/system/interrupt.hpp"
#include "base/system/reaper.hpp"
#include "report/views/tuning_view.hpp"

namespace kj {
namespace {

ProblemPlan plan_to_tune(const Job& job) {
  if (job.selection.solutions.size() != 1)
    throw UsageError(
        "give one --solution, as in: tune argmin --solution mine.cpp --param TILE=8,16");
  if (job.thread_counts.size() > 1 || job.rank_counts.size() > 1)
    throw UsageError("tune takes one number for --threads, and one for --ranks");
  std::vector<ProblemPlan> plans = make_plans(job.selection, job.settings.seed);
  if (plans.size() > 1) throw UsageError("name the one problem to tune on");
  if (std::ranges::none_of(plans[0].tasks, &Task::is_timed))
    throw UsageError("there is no timed case to tune on (see --filter, --case and `kjudge list`)");
  return std::move(plans[0]);
}

// On the same cases, and under the same conditions.
std::string command_for_best(const Arguments& arguments, const Job& job, const Tuning& tuning) {
  const bool is_timed = tuning.method == TuningMethod::time;
  Words words{program_name(), is_timed ? "run" : "check"};
  append(words, arguments.positional());
  append(words, arguments.given({"solution", "case", "suite", "filter", "threads", "ranks"}));
  for (auto word = job.lasting_options.begin(); word != job.lasting_options.end(); ++word) {
    if (is_timed && *word == "--max-work") {
      ++word;
    } else {
      words.push_back(*word);
    }
  }
  if (!is_timed) words.emplace_back("--counters");
  append(words, {"--flags", tuning.flags});
  return shell_command(words);
}

ExitStatus tune(const Arguments& arguments) {
  const Job job = parse_job(arguments, arguments.positional());
  const std::vector<Parameter> parameters =
      parse_parameters(arguments.all("param"), job.build.flags);
  const std::size_t leaders = arguments.integer("leaders", 1, 32).value_or(8);
  start_reaper();
  const ProblemPlan plan = plan_to_tune(job);
  Report report = start_report(job);
  const Outputs outputs(arguments, report_path(arguments, report, true), inputs_of(job));
  require_parts(arguments, job);
  defer_interrupts();

  const TerminalStyle style{wants_color(outputs.screen()), arguments.has("verbose")};
  Progress progress(wants_color(stderr) && !job.settings.show_output);
  Tuning& tuning = report.tuning.emplace(Tuning{plan.problem->name, plan.solutions[0].argument});
  const std::vector<Variant> variants =
      build_variants(job, *plan.problem, plan.solutions[0], parameters, tuning.notes, progress);
  progress.clear();
  print(render_heading(report, style), outputs.screen());
  if (std::ranges::any_of(variants, [](const Variant& variant) {
        return variant.solution.device == Device::cuda_emulated;
      }))
    tuning.method = TuningMethod::counters;
  if (std::ranges::all_of(plan.tasks, &Task::is_timed))
    tuning.notes.emplace_back(
        "The variants were checked only on the cases that they were tuned on. --timed chooses "
        "those too, and keeps the edge and random cases.");

  std::vector<Contender> screened;
  const std::exception_ptr error = complete_report(report, [&] {
    check_variants(job, plan, variants, report, progress);
    if (tuning.method == TuningMethod::time)
      screened = time_variants(job, plan, variants, leaders, report, progress);
    hold_to_gpu(arguments, report, true);
  });
  recommend(variants, screened, report);
  if (!tuning.flags.empty()) tuning.command = command_for_best(arguments, job, tuning);
  progress.clear();
  print(render_tuning(report, style), outputs.screen());
  outputs.deliver(report);
  // A wrong variant must not hide why the search ended.
  if (error) std::rethrow_exception(error);
  return exit_status(report);
}

Command tune_command() {
  Options options{
      {"solution", "PATH", "a .cpp, .c, .cu or .py file, or a folder"},
      {"param", "NAME=A,B,...",
       "the values to try for a macro, or for a top-level name of a Python file; repeatable", true},
      {"leaders", "N",
       "the most variants to time afresh for being best overall, and again for each case (default: "
       "8)"},
      max_work_option()};
  for (const Options& more :
       {schedule_options(), page_options(),
        judging_options({"solution", "sanitize", "fail-fast", "shrink-to", "no-shrink"})})
    append(options, more);
  return {"tune",
          "PROBLEM",
          "Find the best values for a solution's parameters",
          "tune argmin --solution mine.cpp --param TILE=8,16,32 --param UNROLL=1,4",
          options,
          tune};
}

const CommandEntry tune_entry(45, tune_command);

}  // namespace
}  // namespace kj

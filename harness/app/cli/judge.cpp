// `check` and `run`, which differ only in whether what passed is timed.
#include "app/cli/judge.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/cli/command.hpp"
#include "app/cli/job_options.hpp"
#include "app/cli/judging.hpp"
#include "app/cli/outputs.hpp"
#include "app/judging/commit.hpp"
#include "app/judging/preloader.hpp"
#include "app/judging/problem_run.hpp"
#include "app/judging/tour.hpp"
#include "base/system/credentials.hpp"
#include "base/system/interrupt.hpp"
#include "base/system/reaper.hpp"
#include "catalog/problems/problems.hpp"
#include "catalog/problems/solutions.hpp"
#include "engine/process/fork_servers.hpp"
#include "report/rendering/tone.hpp"
#include "report/views/terminal.hpp"
#include "report/views/tour_view.hpp"

namespace kj {
namespace {

// The folder of the first solution that is given as a file, or else the current one.
fs::path folder_under_test(const Job& job) {
  for (const std::string& solution : job.selection.solutions) {
    if (is_path(solution)) return fs::absolute(solution).parent_path();
  }
  return ".";
}

std::string why_untimed(const ResultGroup& results, const std::vector<ProblemPlan>& plans) {
  for (const ProblemPlan& plan : plans) {
    for (const Task& task : plan.tasks) {
      const auto found = task.is_timed() ? std::ranges::find(results, task.hash, &Result::case_hash)
                                         : results.end();
      if (found == results.end()) continue;
      if (!(*found)->failure) return "emulated CUDA is never timed (`check` only checks)";
      return fmt::format("{} is {}: {}", task.item.name, to_string((*found)->verdict()),
                         first_line((*found)->failure->cause));
    }
  }
  return "no timed case was chosen (`check` only checks)";
}

// The user asked for their times, so it is no pass that others were timed.
void require_times_of_named(const std::vector<ProblemPlan>& plans, Report& report) {
  Words named;
  for (const ProblemPlan& plan : plans) {
    for (const Solution& solution : plan.solutions) {
      if (solution.is_named) named.push_back(solution.name);
    }
  }
  for (const ResultGroup& results : group_by(group_of(report.results), &Result::solution)) {
    const std::string& name = results[0]->solution;
    if (!contains(named, name) || std::ranges::any_of(results, is_fault, &Result::verdict) ||
        std::ranges::any_of(results, &Result::is_machine_fault))
      continue;
    if (std::ranges::none_of(results, [](const Result* one) { return one->time.has_value(); }))
      report.doubts.push_back(
          fmt::format("{} was not timed: {}", name, why_untimed(results, plans)));
  }
}

}  // namespace

Judgement judge_solutions(const Arguments& arguments, bool timed,
                          const std::optional<Serving>& serving) {
  Job job = parse_job(arguments, arguments.positional());
  job.timed = timed;
  if (arguments.has("max-work")) job.selection.max_work = job.counted_work;
  start_reaper();
  Report report = start_report(job);
  if (serving) {
    report.command = shell_command(serving->command);
    job.self_test = serving->self_test;
  }
  std::vector<ProblemPlan> plans = make_plans(job.selection, job.settings.seed);
  const bool is_touring = timed && is_tour(job.selection);
  if (is_touring) {
    std::ranges::for_each(plans, shorten_for_tour);
    if (!arguments.has("rounds")) job.schedule.rounds = tour_rounds;
  }
  const std::optional<fs::path> path = report_path(arguments, report, timed);
  const Outputs outputs(arguments, path, inputs_of(job));
  require_parts(arguments, job);
  // A stranger's folder may hold a git configuration, which can name programs for git to run.
  if (path && !job.settings.sandbox) record_commit(report, folder_under_test(job));
  defer_interrupts();

  std::FILE* screen = outputs.screen();
  const TerminalStyle style{wants_color(screen), arguments.has("verbose")};
  // A project's own problems are no tour, and get their whole tables.
  const bool is_brief =
      is_touring && !style.verbose && std::ranges::all_of(plans, [](const ProblemPlan& plan) {
        return source_of(*plan.problem).is_built_in;
      });
  const bool is_live = wants_color(stderr) && !job.settings.show_output;
  Progress progress = serving || (is_brief && !is_live) ? Progress::silent() : Progress(is_live);
  print(render_heading(report, style), screen);
  if (is_brief) print(render_tour_heading(style), screen);
  Preloader preloader(job, plans);
  std::size_t shown = 0;
  const auto show_new_results = [&] {
    progress.clear();
    const std::size_t first = std::exchange(shown, report.results.size());
    const ResultGroup results = group_of(std::span(report.results).subspan(first));
    print((is_brief ? render_tour_stop : render_problem)(results, style), screen);
  };
  const std::exception_ptr error = complete_report(report, [&] {
    for (ProblemPlan& plan : plans) {
      judge_problem(job, plan, report, progress, is_touring ? &preloader : nullptr);
      if (is_touring) fold_skipped(plan, report.results);
      show_new_results();
      if (&plan != &plans.back()) outputs.save_so_far(report);
    }
    // Whoever asks for the emulator expects no time.
    if (timed && arguments.text("device") != to_string(Device::cuda_emulated))
      require_times_of_named(plans, report);
    hold_to_gpu(arguments, report, timed);
  });
  show_new_results();
  print(is_brief ? "\n" + render_conclusion(report, style) : render_ending(report, style), screen);
  outputs.deliver(report);
  return {std::move(plans), std::move(report), error};
}

namespace {

ExitStatus judge(const Arguments& arguments, bool timed) {
  // Forks share one layout of memory, and a time should not rest on that.
  std::optional<ForkServers> servers;
  if (!timed) servers.emplace();
  const Judgement judgement = judge_solutions(arguments, timed);
  return exit_status(judgement.report, judgement.error);
}

Options checking_options() {
  Options options = judging_options();
  append(options, page_options());
  options.push_back({"save-outputs", "DIR",
                     "save what each solution wrote, and the generated inputs, as .npy files"});
  return options;
}

Command check_command() {
  Options options = checking_options();
  append(options, {{"counters", "",
                    "emulate the CUDA solutions on the timed cases, scaled down, and show their "
                    "memory traffic and other counters"},
                   max_work_option()});
  return {"check",
          "[PROBLEM...]",
          "Check that solutions are right",
          "check argmin --solution mine.cpp",
          options,
          [](const Arguments& arguments) { return judge(arguments, false); }};
}

Command run_command() {
  Options options = checking_options();
  append(options, schedule_options());
  options.push_back(
      {"time-partial", "", "time a solution that fails some cases on those that it passes"});
  options.push_back(
      {"no-baseline", "", "do not time `baseline` for the speed-up unless it is chosen"});
  options.push_back(
      {"sample", "SECONDS",
       "how long a batch of quick calls should take (default: 0.004, or 0.001 on a GPU)"});
  return {"run",
          "[PROBLEM...]",
          "Check solutions, then time those that pass",
          "run argmin --solution mine.cpp --solution cpu --json report.json",
          options,
          [](const Arguments& arguments) { return judge(arguments, true); }};
}

const CommandEntry check_entry(30, check_command);
const CommandEntry run_entry(40, run_command);

}  // namespace
}  // namespace kj

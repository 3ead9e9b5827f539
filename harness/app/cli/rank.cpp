// `rank`: a leaderboard of the submissions in a folder.
#include <fmt/format.h>

#include <algorithm>

#include "app/cli/command.hpp"
#include "app/cli/job_options.hpp"
#include "app/cli/judging.hpp"
#include "app/cli/outputs.hpp"
#include "app/cli/sandbox_options.hpp"
#include "app/contest/standings.hpp"
#include "app/judging/configurations.hpp"
#include "base/system/interrupt.hpp"
#include "base/system/machine.hpp"
#include "base/system/paths.hpp"
#include "base/system/reaper.hpp"
#include "catalog/problems/problems.hpp"
#include "report/views/leaderboard_view.hpp"
#include "report/views/terminal.hpp"

namespace kj {
namespace {

std::vector<double> parse_fast_ps(const Arguments& arguments) {
  std::vector<double> ps;
  for (const std::string& word : split(arguments.text("fast-p").value_or("0,1,2,4,8"), ',')) {
    const double p = ps.emplace_back(parse_number<double>(word).value_or(-1));
    if (!(p >= 0 && p < 1e9))
      throw UsageError(fmt::format("--fast-p takes numbers such as 1,1.5,2, not '{}'", word));
  }
  return ps;
}

// A project's files are run with the user's rights.
void refuse_project_inside(const fs::path& folder) {
  std::vector<fs::path> trusted{current_project().file};
  for (const ProblemSource& source : current_project().problems) trusted.push_back(source.origin);
  for (const fs::path& path : trusted) {
    if (!path.empty() && is_below(fs::weakly_canonical(path),
                                  fs::weakly_canonical(fs::absolute(folder) / "x").parent_path()))
      throw UsageError(
          fmt::format("{} lies among the submissions, and kjudge would run it outside the sandbox "
                      "(move one of them)",
                      path.string()));
  }
}

// Before any entry runs, so that all are held to the same cases.
Words settle_cases(Contest& contest) {
  Words notes;
  const std::int64_t room = available_memory_bytes() / 2;
  std::vector<Task>& tasks = contest.plan.tasks;
  std::erase_if(tasks, [&](const Task& task) {
    if (task.is_timed() && task.has_given_input())
      throw UsageError(
          fmt::format("{} gives its own values, and an entry could remember their answers (leave "
                      "them out, so that each call gets fresh ones)",
                      task.item.name));
    if (task.problem->distribution || task.needed_bytes() <= room) return false;
    notes.push_back(
        fmt::format("{} was left out: it is too large for this machine", task.item.name));
    return true;
  });
  if (std::ranges::none_of(tasks, &Task::is_timed))
    throw UsageError("there is no timed case to rank on (see --suite, --timed and `kjudge list`)");
  const std::int64_t largest = std::ranges::max(tasks, {}, &Task::needed_bytes).needed_bytes();
  contest.jobs = static_cast<int>(
      std::clamp<std::int64_t>(room / std::max<std::int64_t>(largest, 1), 1, contest.jobs));
  return notes;
}

Contest parse_contest(const Arguments& arguments) {
  const Words& operands = arguments.positional();
  if (operands.size() != 2 && (operands.size() != 1 || !arguments.has("contest")))
    throw UsageError("name a problem and a folder of submissions, as in: rank argmin entries/");
  if (arguments.has("sandbox") && arguments.has("no-sandbox"))
    throw UsageError("give either --sandbox or --no-sandbox");
  refuse_project_inside(operands.back());
  Job job = parse_job(arguments, {operands.begin(), operands.end() - 1}, false);
  if (job.thread_counts.size() > 1 || job.rank_counts.size() > 1)
    throw UsageError("rank takes one number for --threads, and one for --ranks");
  the_problem(job.selection.problems);
  if (!arguments.has("no-sandbox"))
    confine_job(arguments, job, {operands.back(), arguments.text("state").value_or("")});
  const std::int64_t room = available_memory_bytes() >> 32;
  return {.job = job,
          .plan = plan_cases(job.selection, job.settings.seed).at(0),
          .jobs = static_cast<int>(
              arguments.integer("jobs", 1, 1024)
                  .value_or(std::clamp<std::int64_t>(room, 1, find_topology().default_threads))),
          .budget_s = arguments.seconds("budget").value_or(300),
          .group_size = static_cast<std::size_t>(arguments.integer("group", 1, 64).value_or(6)),
          .leaders = static_cast<std::size_t>(arguments.integer("leaders", 1, 64).value_or(8))};
}

ExitStatus rank_entries(const Arguments& arguments) {
  start_reaper();
  Contest contest = parse_contest(arguments);
  const std::vector<double> fast_ps = parse_fast_ps(arguments);
  Words notes = settle_cases(contest);
  Submissions submissions =
      find_submissions(arguments.positional().back(), arguments.has("no-sandbox"));
  if (!submissions.ignored.empty())
    notes.push_back("Not submissions: " + join(submissions.ignored, ", "));
  Report report = start_report(contest.job);
  Words inputs = inputs_of(contest.job);
  for (const Entry& entry : submissions.entries) inputs.push_back(entry.solution.argument);
  const Outputs outputs(arguments, report_path(arguments, report, true), inputs);
  require_parts(arguments, contest.job);
  defer_interrupts();

  const bool color = wants_color(outputs.screen());
  report.leaderboard.emplace();  // So that the heading names the sandbox, or its lack.
  print(render_heading(report, {color}), outputs.screen());
  contest.baseline = choose_baseline(contest, arguments.text("anchor"));
  if (contest.job.rank_counts.empty()) {
    contest.job.rank_counts = {
        contest.plan.problem->distribution ? default_ranks(contest.job, contest.baseline) : 1};
  }
  if (contest.baseline.is_exclusive) contest.jobs = 1;
  const ResultCache cache(
      arguments.text("state").value_or(build_cache_folder() / "contests"),
      join({conditions_of(contest, report), fs::canonical(arguments.positional().back()),
            arguments.text("seed").value_or("")},
           "\n"),
      arguments.has("fresh"));
  const std::exception_ptr error = complete_report(report, [&] {
    Progress progress(wants_color(stderr) && !contest.job.settings.show_output);
    qualify(contest, submissions.entries, cache, progress);
    time_entries(contest, submissions.entries, cache, report, progress);
  });
  if (error) notes.emplace_back("The run is incomplete. The same command resumes it.");
  Leaderboard leaderboard = make_leaderboard(contest, submissions.entries, fast_ps, report);
  leaderboard.notes = notes;
  report.leaderboard = leaderboard;
  if (arguments.has("verbose")) print(render_failures(report.results, {color}), outputs.screen());
  hold_to_gpu(arguments, report, true);
  print(render_leaderboard(report, color) + render_conclusion(report, {color}), outputs.screen());
  outputs.deliver(report);
  return exit_status(report, error);
}

Command rank_command() {
  Options options{
      {"jobs,j", "N",
       "entries to build and check at once (default: the cores, as far as memory allows)"},
      {"budget", "SECONDS",
       "for an entry's build and checks, and again for each timing of it (default: 300)"},
      {"anchor", "NAME|PATH", "what every group is timed against (default: baseline)"},
      {"group", "N", "entries to time in the same rounds (default: 6)"},
      {"leaders", "N", "how many of the best to time again together (default: 8)"},
      {"fast-p", "P,...", "the speed-ups for fast_p (default: 0,1,2,4,8)"},
      {"state", "DIR", "where to keep what is needed to resume (default: in the cache)"},
      {"fresh", "", "forget what earlier runs found"},
      {"no-sandbox", "", "run the entries with your own rights"}};
  for (const Options& more :
       {schedule_options(), page_options(), judging_options({"solution", "sanitize"})})
    append(options, more);
  return {"rank",
          "PROBLEM DIR",
          "Rank the submissions in a folder, in a sandbox",
          "rank argmin entries/ --dtype float32 --layout contiguous --html board.html",
          options,
          rank_entries};
}

const CommandEntry rank_entry(80, rank_command);

}  // namespace
}  // namespace kj

// `ab` and `compare`: has it got slower, or stopped being right?
#include <fmt/format.h>

#include <algorithm>

#include "app/ab/ab_run.hpp"
#include "app/ab/commits.hpp"
#include "app/cli/command.hpp"
#include "app/cli/job_options.hpp"
#include "app/cli/judging.hpp"
#include "app/cli/outputs.hpp"
#include "app/judging/commit.hpp"
#include "base/system/interrupt.hpp"
#include "base/system/reaper.hpp"
#include "catalog/problems/solutions.hpp"
#include "model/reports/report_file.hpp"
#include "report/analysis/stored.hpp"
#include "report/views/comparison_view.hpp"
#include "report/views/history_view.hpp"
#include "report/views/terminal.hpp"

namespace kj {
namespace {

constexpr int default_paired_rounds = 7;

Options gate_options() {
  Options options = page_options();
  options.insert(
      options.begin(),
      {{"threshold", "[REGEX=]PERCENT",
        "the slowdown to accept (default: 3%); with REGEX, on the cases that match; repeatable",
        true},
       {"thresholds", "FILE", "the same, one to a line"},
       {"fail-unsure", "", "exit 1 if a case is unsure"}});
  return options;
}

GatePolicy parse_gate_policy(const Arguments& arguments) {
  GatePolicy policy{.unsure_fails = arguments.has("fail-unsure")};
  if (const auto file = arguments.text("thresholds")) policy.read_thresholds(*file);
  for (const std::string& text : arguments.all("threshold"))
    policy.add_threshold(text, "--threshold");
  return policy;
}

void deliver(Report& report, Comparisons comparisons, const GatePolicy& policy,
             const Arguments& arguments, const Outputs& outputs) {
  append(comparisons.notes, policy.idle_rules(comparisons.cases));
  report.comparisons = comparisons;
  const TerminalStyle style{wants_color(outputs.screen()), arguments.has("verbose")};
  print(render_comparisons(comparisons, style.color, style.verbose) +
            render_conclusion(report, style),
        outputs.screen());
  outputs.deliver(report);
}

Commits check_out_commits(const Repository& repository, const Arguments& arguments,
                          Comparisons& comparisons) {
  const Words& operands = arguments.positional();
  const std::string new_ref = operands.size() > 1 ? operands[1] : "HEAD";
  std::string old_commit = repository.resolve(operands[0]);
  const std::string new_commit = repository.resolve(new_ref);
  const auto base = new_ref == "HEAD"
                        ? repository.base_of_merge(new_commit, arguments.has("pull-request"))
                        : std::nullopt;
  if (base && std::exchange(old_commit, *base) != *base)
    comparisons.notes.push_back(
        "HEAD is a pull request's merge commit, so the base is its first parent, and not " +
        operands[0]);
  if (operands.size() == 1 && repository.is_dirty())
    comparisons.notes.emplace_back(
        "uncommitted changes were left out (give . as NEW_REF to include them)");
  comparisons.old_label = old_commit.empty() ? "the work tree" : short_label(old_commit);
  comparisons.new_label = new_commit.empty() ? "the work tree" : short_label(new_commit);
  return {repository, repository.check_out(old_commit, "old"),
          repository.check_out(new_commit, "new"),
          repository.changed_files(old_commit, new_commit)};
}

AbPlan pair_of_files(Job& job, const Words& operands, Comparisons& comparisons) {
  const ProblemPlan cases = plan_cases(job.selection, job.settings.seed).at(0);
  job.selection.solutions = {operands[1], operands[2]};
  std::vector<Solution> both;
  Words known;
  for (const Solution& solution : trusted_solutions(*cases.problem)) known.push_back(solution.name);
  for (const std::string& argument : job.selection.solutions) {
    if (!is_path(argument) && !contains(known, argument))
      throw UsageError(unknown_name("solution", argument, known));
    both.push_back(choose_solutions(*cases.problem, {argument}).at(0));
  }
  comparisons.old_label = operands[1];
  comparisons.new_label = operands[2];
  return pair_of(cases, both[0], both[1]);
}

void require_ab_operands(const Arguments& arguments) {
  const std::size_t count = arguments.positional().size();
  if (arguments.has("git") ? count != 1 && count != 2 : count != 3)
    throw UsageError("give PROBLEM OLD NEW, or --git OLD_REF [NEW_REF]");
  if (!arguments.has("git") && (arguments.has("problem") || arguments.has("solution")))
    throw UsageError("--problem and --solution are for --git; without it, give PROBLEM OLD NEW");
}

ExitStatus ab(const Arguments& arguments) {
  require_ab_operands(arguments);
  const Words& operands = arguments.positional();
  const std::optional<double> budget_s = arguments.seconds("budget");
  const GatePolicy policy = parse_gate_policy(arguments);
  start_reaper();
  Job job =
      parse_job(arguments, arguments.has("git") ? arguments.all("problem") : Words{operands[0]});
  job.self_test = SelfTest::problem_only;
  job.counting = Counting::if_emulated;
  if (!arguments.has("rounds")) job.schedule.rounds = default_paired_rounds;
  Report report = start_report(job);
  const Outputs outputs(arguments, report_path(arguments, report, true), inputs_of(job));
  require_parts(arguments, job);
  defer_interrupts();

  Comparisons comparisons{
      .is_paired = true, .threshold = policy.threshold, .unsure_fails = policy.unsure_fails};
  Progress progress(wants_color(stderr) && !job.settings.show_output);
  std::vector<AbPlan> ab_plans;
  std::optional<Repository> repository;
  std::optional<Commits> commits;
  if (arguments.has("git")) {
    commits.emplace(check_out_commits(repository.emplace(), arguments, comparisons));
    record_commit(report, repository->root(), commits->new_side.commit);
    ab_plans = plans_between(*commits, arguments.all("problems-dir"), job, comparisons, progress);
  } else {
    ab_plans.push_back(pair_of_files(job, operands, comparisons));
  }

  const TerminalStyle style{wants_color(outputs.screen()), arguments.has("verbose")};
  progress.clear();
  print(render_heading(report, style), outputs.screen());
  const std::exception_ptr error = complete_report(report, [&] {
    run_ab(job, ab_plans, commits ? &*commits : nullptr, policy, budget_s, report, comparisons,
           progress);
    if (ab_plans.empty()) return;
    if (report.results.empty())
      report.doubts.emplace_back("nothing could be compared: --device leaves out every solution");
    hold_to_gpu(arguments, report,
                std::ranges::any_of(comparisons.cases,
                                    [](const Comparison& one) { return one.workers > 0; }));
  });
  progress.clear();
  print(render_failures(report.results, style), outputs.screen());
  deliver(report, comparisons, policy, arguments, outputs);
  return exit_status(report, error);
}

ExitStatus compare_files(const Arguments& arguments) {
  const Words& files = arguments.positional();
  if (files.size() != 2) throw UsageError("give two reports: OLD.json NEW.json");
  const GatePolicy policy = parse_gate_policy(arguments);
  const Outputs outputs(arguments, arguments.text("json"), files);
  const Report old_report = read_report(files[0]);
  Report report = read_report(files[1]);
  Comparisons comparisons;
  try {
    comparisons = compare_reports(old_report, report, policy);
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{} and {}: {}", files[0], files[1], error.what()));
  }
  comparisons.old_label = files[0];
  comparisons.new_label = files[1];
  deliver(report, comparisons, policy, arguments, outputs);
  return exit_status(report);
}

Command ab_command() {
  Options options{
      {"git", "", "compare two commits; NEW_REF is HEAD unless given, and . is the work tree"},
      {"problem", "NAME", "with --git: only this problem; repeatable", true},
      {"solution", "NAME|PATH",
       "with --git: only this solution, or this file of the repository; repeatable", true},
      {"pull-request", "",
       "with --git: if HEAD is a local merge into the target branch, compare it with its first "
       "parent"},
      {"budget", "SECONDS",
       "for timing, without builds and checks (default: 50 s for each pair that is timed)"},
      {"rounds", "N", "samples from each worker (default: 7)"},
      max_work_option()};
  for (const Options& more : {gate_options(), judging_options({"solution"})}) append(options, more);
  return {"ab",
          "PROBLEM OLD NEW | --git OLD_REF [NEW_REF]",
          "Time two solutions, or two commits, in the same rounds, or compare their counters",
          "ab argmin old.cpp new.cpp --threshold 5%",
          options,
          ab};
}

Command compare_command() {
  Options options = gate_options();
  append(options, {{"json", "FILE",
                    "write the new report, with the comparisons, here; - for standard output"},
                   {"verbose,v", "", "show every case"}});
  return {"compare",
          "OLD.json NEW.json",
          "Compare two stored reports, allowing for the machine's drift",
          "compare main.json branch.json",
          options,
          compare_files};
}

const CommandEntry ab_entry(50, ab_command);
const CommandEntry compare_entry(60, compare_command);

}  // namespace
}  // namespace kj

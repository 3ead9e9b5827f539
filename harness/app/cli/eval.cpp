// `eval`: many solutions to many problems.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "app/cli/command.hpp"
#include "app/cli/job_options.hpp"
#include "app/cli/judging.hpp"
#include "app/cli/outputs.hpp"
#include "app/cli/sandbox_options.hpp"
#include "app/eval/eval_results.hpp"
#include "app/eval/eval_run.hpp"
#include "app/eval/solution_files.hpp"
#include "app/judging/progress.hpp"
#include "base/system/clock.hpp"
#include "base/system/credentials.hpp"
#include "base/system/hash.hpp"
#include "base/system/interrupt.hpp"
#include "base/system/machine.hpp"
#include "base/system/paths.hpp"
#include "base/system/reaper.hpp"
#include "base/system/swept_folder.hpp"
#include "catalog/problems/project.hpp"
#include "catalog/toolchain/gpus.hpp"
#include "report/views/evaluation_view.hpp"
#include "report/views/terminal.hpp"

namespace kj {
namespace {

constexpr double saving_interval_s = 60;

Options eval_judging_options() {
  Options options =
      judging_options({"solution", "case", "problems-dir", "contest", "timed", "hostfile",
                       "launcher", "show-output", "no-shrink", "sandbox"});
  append(options, schedule_options());
  return options;
}

// All that every child gets alike.
Words passed_options(const Arguments& arguments) {
  Words names;
  for (const Option& option : eval_judging_options()) {
    if (!contains({"json", "verbose,v", "require", "device", "cpus", "seed"}, option.name))
      names.push_back(option.name);
  }
  Words words = arguments.given(names);
  if (!arguments.has("shrink-to")) words.emplace_back("--no-shrink");
  if (!arguments.has("no-sandbox")) words.emplace_back("--sandbox");
  return words;
}

// What a verdict depends on. Which GPU it ran on is not among that.
Words deciding_options(const Arguments& arguments) {
  Words words = passed_options(arguments);
  append(words, arguments.given({"seed", "no-timing"}));
  if (const auto device = arguments.text("device"))
    append(words, {"--device", split(*device, ':')[0]});
  std::ranges::transform(words, words.begin(), without_credentials);
  return words;
}

// One for each job. The CPUs are shared out, and the GPUs are taken in turn.
std::vector<Launch> make_slots(const Arguments& arguments, const Job& job, int& threads) {
  const device::Choice& choice = job.build.cuda;
  const int gpus = !choice.takes_cuda || choice.emulates() ? 0
                   : choice.gpu                            ? 1
                                : static_cast<int>(device::gpus().found.size());
  const Cpus& cpus = job.settings.cpus;
  const int cores = static_cast<int>(std::min<std::size_t>(
      cpus.size(), arguments.has("cpus") ? cpus.size() : find_topology().default_threads));
  const bool is_timed = !arguments.has("no-timing") && !choice.must_emulate;
  const std::int64_t usual =
      gpus > 0   ? gpus
      : is_timed ? 1
                 : std::clamp<std::int64_t>(available_memory_bytes() >> 32, 1, cores);
  const int jobs = static_cast<int>(arguments.integer("jobs", 1, 1024).value_or(usual));
  const int share = job.has_thread_counts ? job.thread_counts[0] : std::max(cores / jobs, 1);
  threads = share;

  const std::string visible = environment("CUDA_VISIBLE_DEVICES");
  std::vector<Launch> slots(jobs);
  for (int slot = 0; slot < jobs; ++slot) {
    Cpus own;
    for (int i = 0; i < std::min<int>(share, std::ssize(cpus)); ++i)
      own.push_back(cpus[(slot * share + i) % cpus.size()]);
    slots[slot].arguments = jobs == 1 ? arguments.given({"cpus"})
                                      : Words{"--cpus", fmt::format("{}", fmt::join(own, ","))};
    if (gpus > 1)
      slots[slot].environment["CUDA_VISIBLE_DEVICES"] =
          visible.empty() ? std::to_string(slot % gpus) : split(visible, ',').at(slot % gpus);
  }
  return slots;
}

void parse_shard(const Arguments& arguments, Evaluation& evaluation) {
  const std::string text = arguments.text("shard").value_or("0/1");
  const Words parts = split(text, '/');
  const int shard = parts.size() == 2 ? parse_number<int>(parts[0]).value_or(-1) : -1;
  const int count = parts.size() == 2 ? parse_number<int>(parts[1]).value_or(0) : 0;
  if (shard < 0 || shard >= count)
    throw UsageError(
        fmt::format("--shard takes I/N, with I from 0 to N - 1, such as 0/4, not '{}'", text));
  evaluation.shard_count = count;
  evaluation.shards = {shard};
}

// Problems and projects run with the user's rights.
void refuse_trusted_among(const fs::path& solutions, const fs::path& problems) {
  std::error_code absent;
  const fs::path folder = fs::canonical(solutions, absent);
  for (const fs::path& path : {problems, find_project_file(fs::current_path()).value_or("")}) {
    const fs::path real = fs::canonical(path, absent);
    if (!absent && !folder.empty() && (real == folder || is_below(real, folder)))
      throw UsageError(fmt::format(
          "{} lies among the solutions, and kjudge would run it outside the sandbox (move it)",
          path.string()));
  }
}

Job parse_eval_job(const Arguments& arguments) {
  const Words& operands = arguments.positional();
  if (operands.size() != 2)
    throw UsageError(
        "name a folder of problems and one of solutions, as in: eval KernelBench/level1 runs/mine");
  if (arguments.has("no-timing") && (arguments.has("workers") || arguments.has("rounds")))
    throw UsageError("--workers and --rounds are for timing: drop them or --no-timing");
  if (arguments.has("no-sandbox") && arguments.has("allow-read"))
    throw UsageError("--allow-read is for the sandbox: drop it or --no-sandbox");
  refuse_trusted_among(operands[1], operands[0]);
  Job job = parse_job(arguments, {}, false);
  if (job.thread_counts.size() > 1 || job.rank_counts.size() > 1)
    throw UsageError("eval takes one number for --threads, and one for --ranks");
  if (!arguments.has("no-sandbox")) confine_job(arguments, job);
  return job;
}

EvalPlan make_eval_plan(const Arguments& arguments, const Job& job, const Report& report,
                        const fs::path& scratch) {
  EvalPlan plan{
      .command = arguments.has("no-timing") ? "check" : "run",
      .options = passed_options(arguments),
      .device = arguments.given({"device"}),
      .batch_size = static_cast<std::size_t>(arguments.integer("batch", 1, 64).value_or(8)),
      .budget_s = arguments.seconds("budget").value_or(600),
      .follows_links = arguments.has("no-sandbox"),
      .scratch = scratch,
      .state = arguments.text("state").value_or(build_cache_folder() / "evals")};
  plan.slots = make_slots(arguments, job, plan.threads);
  Words conditions = report.evaluation->options;
  append(conditions, {report.machine.cpu, report.build.version, report.build.commit,
                      sha256(read_if_present("/proc/self/exe"))});
  if (job.build.cuda.takes_cuda && !job.build.cuda.emulates())
    conditions.push_back(device::gpus().found[job.build.cuda.gpu.value_or(0)].name);
  plan.conditions = join(conditions, "\n");
  return plan;
}

std::string stray_note(Words strays) {
  constexpr std::size_t most_named = 3;
  const std::string count = counted(std::ssize(strays), "file");
  if (strays.size() > most_named) {
    strays.resize(most_named);
    strays.emplace_back("...");
  }
  return fmt::format("Left out, for want of a problem with that name or number: {} ({})", count,
                     join(strays, ", "));
}

std::string judged_line(const EvalProblem& problem, const std::string& count, bool color) {
  const EvalSolution& solution = problem.solutions[0];
  const Cell verdict = verdict_cell(solution);
  const std::string outcome =
      problem.fault.empty() ? outcome_text(solution) : first_line(problem.fault);
  return fmt::format("{} {}  {}  {}{}\n", paint(count, Tone::dim, color), printable(problem.name),
                     printable(solution.name), paint(verdict.text, verdict.tone, color),
                     outcome.empty() ? "" : "  " + printable(outcome));
}

void judge_with_progress(EvalRun& run, Report& report, const Outputs& outputs) {
  const std::int64_t total = run.waiting();
  const std::int64_t known =
      count_solutions(report.evaluation->problems, [](const auto&) { return true; }) - total;
  Progress progress(wants_color(stderr));
  progress.begin(fmt::format("Judging {}{}", counted(total, "solution"),
                             known > 0 ? fmt::format(" ({} settled before)", known) : ""),
                 total);
  const double start_s = now_s();
  double saved_s = start_s;
  std::int64_t done = 0;
  run.judge(report.seed, [&](const EvalProblem& problem) {
    progress.clear();
    print(judged_line(problem, fmt::format("[{}/{}]", ++done, total), wants_color(stderr)), stderr);
    const double each_s = (now_s() - start_s) / static_cast<double>(total - run.waiting());
    if (wants_color(stderr))
      progress.update(done, fmt::format("about {:.0f} min left",
                                        each_s * static_cast<double>(run.waiting()) / 60));
    if (now_s() < saved_s + saving_interval_s) return;
    run.fill(report);
    outputs.save_so_far(report);
    saved_s = now_s();
  });
}

// Solutions may well lie where the user cannot write, and that is no reason to lose the verdict.
void deliver_eval_results(const Arguments& arguments, const Report& report,
                          const Outputs& outputs) {
  const fs::path folder = arguments.text("eval-results").value_or(arguments.positional()[1]);
  try {
    for (const fs::path& file : write_eval_results(report, folder))
      print(fmt::format("For KernelBench: {}\n", printable(file.string())), outputs.screen());
  } catch (const UsageError& error) {
    if (arguments.has("eval-results")) throw;
    print(
        fmt::format("kjudge: {} (--eval-results names another folder)\n", printable(error.what())),
        stderr);
  }
}

ExitStatus evaluate(const Arguments& arguments) {
  start_reaper();
  const SweptFolder scratch(temporary_folder());
  const Job job = parse_eval_job(arguments);
  const fs::path solutions = arguments.positional()[1];
  Report report = start_report(job);
  Evaluation& evaluation = report.evaluation.emplace(Evaluation{deciding_options(arguments)});
  parse_shard(arguments, evaluation);
  if (evaluation.shard_count > 1 && arguments.has("eval-results"))
    throw UsageError("a shard has only some results: give --eval-results to `kjudge report`");

  std::vector<SetProblem> problems = find_problems(arguments.positional()[0], solutions);
  if (const Words strays = assign_solutions(problems, solutions); !strays.empty()) {
    evaluation.notes.push_back(stray_note(strays));
    print("kjudge: " + printable(evaluation.notes.back()) + "\n", stderr);
  }
  keep_shard(problems, evaluation.shards[0], evaluation.shard_count);
  Words inputs = inputs_of(job);
  for (const SetProblem& problem : problems)
    inputs.insert(inputs.end(), problem.files.begin(), problem.files.end());
  const Outputs outputs(arguments, report_path(arguments, report, true), inputs);
  require_parts(arguments, job);
  const EvalPlan plan = make_eval_plan(arguments, job, report, scratch.path());
  EvalRun run(plan, std::move(problems), arguments.has("fresh"));
  report.seed = run.earlier_seed().value_or(report.seed);
  run.fill(report);
  defer_interrupts();

  const TerminalStyle style{wants_color(outputs.screen()), arguments.has("verbose")};
  print(render_heading(report, style), outputs.screen());
  const std::exception_ptr error =
      complete_report(report, [&] { judge_with_progress(run, report, outputs); });
  run.fill(report);
  if (error) evaluation.notes.emplace_back("The run is incomplete. The same command resumes it.");
  if (std::ranges::any_of(report.results, [&](const Result& result) {
        return result.time &&
               plan.slots.size() > (result.device == Device::cpu ? 1 : report.machine.gpus.size());
      }))
    evaluation.notes.emplace_back("Jobs ran side by side, and may have disturbed the times.");
  hold_to_gpu(arguments, report, !arguments.has("no-timing"));
  print(
      render_evaluation(evaluation, style.color, style.verbose) + render_conclusion(report, style),
      outputs.screen());
  outputs.deliver(report);
  if (!error && evaluation.shard_count == 1) deliver_eval_results(arguments, report, outputs);
  return exit_status(report, error);
}

Command eval_command() {
  Options options{
      {"jobs,j", "N",
       "judges to run at once (default: one for each GPU; without one, 1 or, if nothing is timed, "
       "the cores)"},
      {"no-timing", "", "only check"},
      {"shard", "I/N", "judge only the Ith of N parts, from 0; `kjudge report` merges them"},
      {"batch", "N", "solutions to one problem that a judge takes together (default: 8)"},
      {"budget", "SECONDS", "what a judge may take for each of its solutions (default: 600)"},
      {"eval-results", "DIR",
       "where to write KernelBench's eval_results.json (default: with the solutions)"},
      {"state", "DIR", "where to keep what is needed to resume (default: in the cache)"},
      {"fresh", "", "judge again what earlier runs have judged"},
      {"no-sandbox", "", "run the solutions with your own rights"}};
  append(options, page_options());
  append(options, eval_judging_options());
  return {"eval",
          "PROBLEMS_DIR SOLUTIONS_DIR",
          "Judge many solutions to many problems, in a sandbox",
          "eval KernelBench/level1 runs/mine --max-bytes 64M --html eval.html",
          options,
          evaluate};
}

const CommandEntry eval_entry(85, eval_command);

}  // namespace
}  // namespace kj

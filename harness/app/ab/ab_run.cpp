#include "app/ab/ab_run.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/ab/ab_cases.hpp"
#include "app/ab/loads.hpp"
#include "app/judging/checked_problem.hpp"
#include "app/judging/problem_run.hpp"
#include "report/analysis/changes.hpp"
#include "report/analysis/counter_changes.hpp"

namespace kj {
namespace {

constexpr const char* identical_note = "both sides run the same code, so it was not timed";

class AbRun {
 public:
  AbRun(const Job& job, const Commits* commits, const GatePolicy& policy, Report& report,
        Comparisons& comparisons, Progress& progress)
      : job_(job),
        commits_(commits),
        policy_(policy),
        report_(report),
        comparisons_(comparisons),
        progress_(progress) {}

  void check_alone(AbPlan& ab_plan) {
    const std::vector<Result> results = check(ab_plan.plan).listed();
    for (const Result& result : results) {
      if (!is_fault(result.verdict()) && !result.is_machine_fault()) continue;
      Comparison& comparison = comparisons_.cases.emplace_back(*compare_verdicts(nullptr, &result));
      if (ab_plan.kind == AbPlan::Kind::newcomer || result.is_machine_fault()) continue;
      comparison.outcome = Change::newly_failing;
      comparison.note.insert(0, "on the new commit's problem: ");
    }
    const auto was_run = [](const Result& result) {
      return !result.failure || is_fault(result.verdict());
    };
    if (!results.empty() && std::ranges::none_of(results, was_run))
      say_of_whole(results[0], Change::unsure, "it passed no case: " + results[0].failure->cause);
  }

  void check_pair(ProblemPlan& plan) {
    Loads loads(commits_);
    loads.start(plan.solutions);
    CheckedProblem& checked = check(plan);
    if (plan.solutions.empty()) return;
    if (plan.solutions.size() != 2)
      throw UsageError("--device leaves out one of the two solutions");
    loads.finish(plan.solutions);
    // Without the logs, for timing.
    checked.configurations = configurations_of(job_, plan);
    for (const int side : {0, 1})
      std::ranges::find(report_.solutions.rbegin(), report_.solutions.rend(),
                        plan.solutions[side].name, &SolutionInfo::name)
          ->loaded = loads.files_of(side);
    const std::vector<Result> results = checked.listed();
    for (const int side : {0, 1}) {
      if (const std::optional<fs::path> stray = loads.stray_file(side))
        return say_of_whole(first_of_new(results, plan), Change::unsure,
                            fmt::format("the commits were not compared, because {} loaded {}, "
                                        "which is not its commit's copy "
                                        "(find it relative to the solution's file)",
                                        plan.solutions[side].name, stray->string()));
    }
    // A Python solution might have loaded more for a case that was skipped.
    const bool is_whole = plan.solutions[1].language != Language::python ||
                          std::ranges::count(results, Verdict::skipped, &Result::verdict) == 0;
    enter_cases(plan, checked, results, is_whole && loads.are_identical(plan.solutions));
  }

  void time(std::optional<double> budget_s) {
    if (cases_.empty()) return;
    budget_s = budget_s.value_or(default_pair_budget_s * timed_pairs_);
    if (!time_cases(cases_, job_, comparisons_.confidence, *budget_s, progress_))
      settling_budget_s_ = budget_to_settle(cases_, *budget_s);
  }

  void conclude() {
    for (AbCase& ab_case : cases_) {
      if (ab_case.test) record_times(ab_case);
      const std::optional<Comparison> changed =
          compare_verdicts(&result(ab_case, 0), &result(ab_case, 1));
      comparisons_.cases.push_back(changed ? *changed : compare_times(ab_case));
    }
    for (CheckedProblem& checked : checked_) append(report_.results, checked.listed());
  }

 private:
  CheckedProblem& check(ProblemPlan& plan) {
    CheckedProblem& checked = checked_.emplace_back(job_, plan, report_, progress_);
    checked.check();
    checked.pools.clear();
    return checked;
  }

  static const Result& first_of_new(const std::vector<Result>& results, const ProblemPlan& plan) {
    return *std::ranges::find(results, plan.solutions[1].name, &Result::solution);
  }

  void say_of_whole(const Result& any, Change outcome, std::string note) {
    comparisons_.cases.push_back({.problem = any.problem,
                                  .case_name = all_cases,
                                  .new_solution = any.solution,
                                  .device = any.device,
                                  .threads = any.threads,
                                  .ranks = any.ranks,
                                  .outcome = outcome,
                                  .note = std::move(note)});
  }

  static std::string obstacle_to_timing(const ProblemPlan& plan) {
    if (plan.solutions[0].device != plan.solutions[1].device)
      return "the two run on different devices";
    return std::ranges::any_of(plan.tasks, &Task::is_timed) ? "" : "no timed case was chosen";
  }

  // What the checks say of a case. Nothing if both sides pass it or decline it.
  static std::optional<Comparison> compare_checks(const Result& was, const Result& is,
                                                  bool is_identical) {
    std::optional<Comparison> comparison = compare_verdicts(&was, &is);
    if (comparison || is_identical || is.verdict() != Verdict::skipped) return comparison;
    comparison = blank_comparison(&was, &is);
    comparison->note = "neither side ran it: " + is.failure->cause;
    return comparison;
  }

  void enter_cases(const ProblemPlan& plan, CheckedProblem& checked,
                   const std::vector<Result>& results, bool is_identical) {
    const bool is_wrong = std::ranges::any_of(results, [&](const Result& result) {
      return result.solution == plan.solutions[1].name && is_fault(result.verdict());
    });
    const std::string obstacle = obstacle_to_timing(plan);
    const std::size_t cases_before = cases_.size();
    const bool is_emulated = plan.solutions[0].device == Device::cuda_emulated;
    std::vector<Comparison> counted;
    bool has_outcome = false;  // On a case that would be timed.
    for (const Configuration& configuration : checked.configurations) {
      for (const Task& task : configuration.plan.tasks) {
        const AbCase ab_case{&configuration, &task, &checked.results,
                             policy_.threshold_for(plan.problem->name, task.item.name)};
        const Result& was = result(ab_case, 0);
        const Result& is = result(ab_case, 1);
        std::optional<Comparison> comparison = compare_checks(was, is, is_identical);
        if (!comparison && task.is_timed() && !is.failure && !is_wrong) {
          if (is_emulated && obstacle.empty()) {
            comparison = compare_counters(was, is, ab_case.threshold);
            if (is_identical) call_identical(*comparison);
            counted.push_back(*comparison);
          } else if (is_identical) {
            comparison = blank_comparison(&was, &is);
            comparison->outcome = Change::same;
            comparison->note = identical_note;
          } else if (obstacle.empty()) {
            cases_.push_back(ab_case);
          }
        }
        if (comparison && !(is_wrong && comparison->outcome == Change::unsure))
          comparisons_.cases.push_back(*comparison);
        has_outcome = has_outcome || (comparison && task.is_timed());
      }
    }
    // What nvcc makes of the two may differ even where the emulator's code is identical.
    if (!counted.empty())
      compare_kernels(plan.solutions[0].kernels, plan.solutions[1].kernels, counted, policy_,
                      comparisons_);
    if (is_wrong) {
      comparisons_.notes.push_back(fmt::format("{} was not timed: {} is not right",
                                               plan.problem->name, plan.solutions[1].name));
    } else if (cases_.size() > cases_before) {
      ++timed_pairs_;
    } else if (!has_outcome) {
      const bool is_same =
          is_identical && std::ranges::count(results, Verdict::pass, &Result::verdict) > 0;
      say_of_whole(first_of_new(results, plan), is_same ? Change::same : Change::unsure,
                   is_same ? identical_note
                           : "nothing was timed: " +
                                 (obstacle.empty() ? "no timed case was passed" : obstacle));
    }
  }

  // Also where the counters could not have shown it.
  static void call_identical(Comparison& comparison) {
    comparison.outcome = Change::same;
    comparison.counters.clear();
    comparison.note = "both sides run the same code";
  }

  static Result& result(const AbCase& ab_case, int side) {
    return *ab_case.results->find(ab_case.side(side));
  }

  void record_times(const AbCase& ab_case) const {
    Job repeated = job_;
    repeated.schedule.workers = std::max(ab_case.test->count() + 1, 2);
    for (const Timed& timed : ab_case.measurement.timed) {
      if (timed.failure ? timed.failure->verdict == Verdict::skipped : ab_case.test->count() < 2)
        continue;
      record_timed(*ab_case.results, repeated,
                   {*ab_case.task, *timed.solution, ab_case.configuration->settings},
                   ab_case.measurement, nullptr);
    }
  }

  Comparison compare_times(const AbCase& ab_case) {
    Comparison comparison = blank_comparison(&result(ab_case, 0), &result(ab_case, 1));
    comparison.threshold = ab_case.threshold;
    if (ab_case.test) {
      comparison.ratio = ab_case.test->conclusion();
      comparison.workers = ab_case.test->count();
    }
    if (comparison.ratio)
      comparison.outcome = change_of_ratio(*comparison.ratio, comparison.threshold);
    // The waits, which both sides share, would hide a difference.
    if (comparison.outcome != Change::slower &&
        std::ranges::any_of(ab_case.measurement.timed, &Timed::is_drowned_out)) {
      comparison.outcome = Change::unsure;
      comparison.ratio.reset();
      comparison.note = "other programs had the CPUs nearly all the time";
    } else if (comparison.outcome == Change::unsure) {
      comparison.note = why_unsure(ab_case, comparison);
    }
    return comparison;
  }

  [[nodiscard]] std::string why_unsure(const AbCase& ab_case, const Comparison& comparison) const {
    if (const std::optional<Failure> failure = ab_case.failure()) return failure->cause;
    if (!settling_budget_s_) return "timing was stopped early";
    return fmt::format("the budget ended after {}; {}", counted(comparison.workers, "measurement"),
                       is_undecided(comparison, comparisons_)
                           ? fmt::format("--budget {:.0f} should settle it", *settling_budget_s_)
                           : fmt::format("a slowdown of {:g}% is ruled out",
                                         100 * (tolerated_ratio(ab_case.threshold) - 1)));
  }

  const Job& job_;
  const Commits* commits_;
  const GatePolicy& policy_;
  Report& report_;
  Comparisons& comparisons_;
  Progress& progress_;
  std::deque<CheckedProblem> checked_;
  std::deque<AbCase> cases_;
  int timed_pairs_ = 0;
  std::optional<double> settling_budget_s_;  // Set if the budget ended first.
};

}  // namespace

AbPlan pair_of(ProblemPlan cases, Solution old_version, Solution new_version) {
  if (old_version.name == new_version.name) {
    old_version.name += "@old";
    new_version.name += "@new";
  }
  old_version.is_named = new_version.is_named = true;
  cases.solutions = {std::move(old_version), std::move(new_version)};
  return {AbPlan::Kind::pair, std::move(cases)};
}

void run_ab(const Job& job, std::vector<AbPlan>& ab_plans, const Commits* commits,
            const GatePolicy& policy, std::optional<double> budget_s, Report& report,
            Comparisons& comparisons, Progress& progress) {
  AbRun run(job, commits, policy, report, comparisons, progress);
  try {
    for (AbPlan& ab_plan : ab_plans)
      ab_plan.kind == AbPlan::Kind::pair ? run.check_pair(ab_plan.plan) : run.check_alone(ab_plan);
    run.time(budget_s);
  } catch (...) {
    run.conclude();
    throw;
  }
  run.conclude();
}

}  // namespace kj

#include "comparing/paired.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "device/gpus.hpp"
#include "ranks/sittings.hpp"
#include "session/results.hpp"
#include "session/session.hpp"
#include "statistics/sequential.hpp"
#include "system/clock.hpp"
#include "system/interrupt.hpp"

namespace kj {
namespace {

// One case under one placement.
struct Bout {
  const ranks::Sitting* sitting;
  const Task* task;
  std::array<std::size_t, 2> results;  // OLD's and NEW's, in the report
  bool is_to_time = false;
  std::string note{};
  std::vector<Timed> timed = std::vector<Timed>(2);
  std::optional<SequentialTest> test{};

  [[nodiscard]] bool is_open() const {
    return test && !test->is_decided() && !timed[0].failure && !timed[1].failure;
  }
};

struct OutOfTime {};

class Match {
 public:
  Match(const Job& job, const GatePolicy& policy, Report& report, Comparisons& comparisons,
        Progress& progress)
      : job_(job),
        policy_(policy),
        report_(report),
        comparisons_(comparisons),
        progress_(progress) {}

  void check(ProblemPlan& plan) {
    const std::size_t first = report_.results.size();
    Job checking = job_;
    checking.timed = false;
    const bool is_newcomer = plan.solutions.size() == 1;
    judge_problem(checking, plan, report_, progress_);
    for (std::size_t i = first; is_newcomer && i < report_.results.size(); ++i) {
      if (is_fault(report_.results[i].verdict()))
        comparisons_.cases.push_back(*compare_verdicts(nullptr, &report_.results[i]));
    }
    if (is_newcomer || plan.solutions.empty()) return;
    if (plan.solutions.size() != 2)
      throw UsageError("--device leaves out one of the two solutions");
    const bool is_wrong = std::any_of(report_.results.begin() + static_cast<std::ptrdiff_t>(first),
                                      report_.results.end(), [&](const Result& result) {
                                        return result.solution == plan.solutions[1].name &&
                                               is_fault(result.verdict());
                                      });
    const std::string obstacle = obstacle_to_timing(plan, is_wrong);
    if (!obstacle.empty())
      comparisons_.notes.push_back(plan.problem->name + " was not timed: " + obstacle);
    // Results come sitting by sitting, case by case.
    std::size_t next = first;
    for (ranks::Sitting& sitting : ranks::sittings_of(job_, plan)) {
      const ranks::Sitting& kept = sittings_.emplace_back(std::move(sitting));
      for (const Task& task : kept.plan.tasks) {
        Bout& bout = bouts_.emplace_back(Bout{&kept, &task, {next, next + 1}});
        bout.is_to_time = task.is_timed() && obstacle.empty() && !result(bout, 0).failure &&
                          !result(bout, 1).failure;
        next += 2;
      }
    }
  }

  void time(double deadline_s) {
    const auto count = static_cast<double>(std::ranges::count(bouts_, true, &Bout::is_to_time));
    for (Bout& bout : bouts_) {
      if (bout.is_to_time)
        bout.test.emplace(threshold_of(bout), (1 - comparisons_.confidence) / count);
    }
    if (count == 0) return;
    progress_.begin("Timing both on " + counted(static_cast<int>(count), "case"),
                    static_cast<int>(count));
    try {
      // Every undecided case gets a worker in turn, so that the budget is shared among them.
      for (int worker = 0; std::ranges::any_of(bouts_, &Bout::is_open); ++worker) {
        for (const ranks::Sitting& sitting : sittings_) {
          WorkerPool pool(sitting.settings);
          for (Bout& bout : bouts_) {
            if (bout.sitting != &sitting || !bout.is_open()) continue;
            progress_.update(
                static_cast<int>(count) - std::ranges::count_if(bouts_, &Bout::is_open),
                fmt::format("{}, worker {}", bout.task->item.name, worker + 1));
            play(bout, pool, worker, deadline_s);
            if (job_.stop_at_first_failure && is_decided_slower(bout)) return;
          }
        }
      }
    } catch (const OutOfTime&) {
      is_out_of_time_ = true;
    }
  }

  void conclude() {
    for (Bout& bout : bouts_) {
      if (bout.test) record_times(bout);
      std::optional<Comparison> comparison = compare_verdicts(&result(bout, 0), &result(bout, 1));
      if (!comparison && bout.is_to_time) comparison = compare_times(bout);
      if (comparison) comparisons_.cases.push_back(*comparison);
    }
  }

 private:
  static std::string obstacle_to_timing(const ProblemPlan& plan, bool is_wrong) {
    if (is_wrong) return plan.solutions[1].name + " is not right";
    if (plan.solutions[0].device != plan.solutions[1].device)
      return "the two run on different devices";
    return plan.solutions[0].device == device::on_emulator ? "emulated CUDA is only checked" : "";
  }

  Result& result(const Bout& bout, int side) { return report_.results[bout.results[side]]; }

  [[nodiscard]] double threshold_of(const Bout& bout) const {
    return policy_.threshold_for(bout.task->problem->name, bout.task->item.name);
  }

  [[nodiscard]] bool is_decided_slower(const Bout& bout) const {
    return bout.test->is_decided() &&
           change_of_ratio(*bout.test->conclusion(), threshold_of(bout)) == Change::slower;
  }

  void play(Bout& bout, WorkerPool& pool, int worker, double deadline_s) const {
    const auto watch_clock = [&](int /*round*/) {
      throw_if_interrupted();
      if (now_s() > deadline_s) throw OutOfTime{};
    };
    watch_clock(0);
    const std::vector<Solution>& both = bout.sitting->plan.solutions;
    const Prospect prospect{.rough_s = rough_time_s(*bout.task, both[0], pool.settings()),
                            .is_duel = true};
    // A heat that is cut short leaves no trace.
    std::vector<Timed> timed = bout.timed;
    play_heat(*bout.task, {&both[0], &both[1]}, pool, worker, job_.schedule.rounds, prospect, timed,
              watch_clock);
    const std::size_t first = bout.timed[0].samples.values.size();
    bout.timed = std::move(timed);
    if (bout.timed[0].failure || bout.timed[1].failure) return;
    std::vector<double> ratios;
    for (std::size_t i = first; i < bout.timed[0].samples.values.size(); ++i)
      ratios.push_back(bout.timed[1].samples.values[i] / bout.timed[0].samples.values[i]);
    bout.test->add(median(ratios));
  }

  void record_times(Bout& bout) {
    for (const int side : {0, 1}) {
      const Timed& timed = bout.timed[side];
      const bool is_machines = timed.failure && timed.failure->verdict == Verdict::skipped;
      if (is_machines) bout.note = timed.failure->cause;
      if (is_machines || (!timed.failure && bout.test->count() < 2)) continue;
      Job repeated = job_;
      repeated.schedule.workers = std::max(bout.test->count() + 1, 2);
      record_outcome(result(bout, side), timed, repeated, *bout.task,
                     bout.sitting->plan.solutions[side], bout.sitting->settings, true);
      if (!timed.failure)
        add_time(result(bout, side), *bout.task, bout.sitting->plan.solutions[side], timed,
                 std::nullopt);
    }
  }

  Comparison compare_times(const Bout& bout) {
    Comparison comparison = blank_comparison(&result(bout, 0), &result(bout, 1));
    comparison.threshold = threshold_of(bout);
    if (bout.test) {
      comparison.ratio = bout.test->conclusion();
      comparison.workers = bout.test->count();
    }
    if (comparison.ratio)
      comparison.outcome = change_of_ratio(*comparison.ratio, comparison.threshold);
    if (comparison.outcome != Change::unsure) return comparison;
    comparison.note = !bout.note.empty() ? bout.note
                      : is_out_of_time_
                          ? "the budget ended after " + counted(comparison.workers, "measurement") +
                                " (see --budget)"
                          : "timing was stopped early";
    return comparison;
  }

  const Job& job_;
  const GatePolicy& policy_;
  Report& report_;
  Comparisons& comparisons_;
  Progress& progress_;
  std::deque<ranks::Sitting> sittings_;
  std::deque<Bout> bouts_;
  bool is_out_of_time_ = false;
};

}  // namespace

ProblemPlan duel_of(ProblemPlan cases, Solution old_version, Solution new_version) {
  if (old_version.name == new_version.name) {
    old_version.name += "@old";
    new_version.name += "@new";
  }
  old_version.is_named = new_version.is_named = true;
  cases.solutions = {std::move(old_version), std::move(new_version)};
  return cases;
}

void fight(const Job& job, std::vector<ProblemPlan>& duels, const GatePolicy& policy,
           std::optional<double> deadline_s, Report& report, Comparisons& comparisons,
           Progress& progress) {
  Match match(job, policy, report, comparisons, progress);
  try {
    for (ProblemPlan& plan : duels) match.check(plan);
    match.time(
        deadline_s.value_or(now_s() + default_duel_budget_s * static_cast<double>(duels.size())));
  } catch (...) {
    match.conclude();
    throw;
  }
  match.conclude();
}

}  // namespace kj

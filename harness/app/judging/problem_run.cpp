#include "app/judging/problem_run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <utility>

#include "app/judging/builds.hpp"
#include "app/judging/preloader.hpp"
#include "app/judging/results.hpp"
#include "base/system/interrupt.hpp"
#include "catalog/toolchain/gpus.hpp"
#include "engine/backends/gpu/assignment.hpp"
#include "engine/backends/ranks/blame.hpp"
#include "engine/configurations.hpp"
#include "engine/process/exclusive_use.hpp"
#include "engine/shrink.hpp"

namespace kj {
namespace {

// A solution that has hung or run out of memory this often is not run again: each costs seconds.
constexpr int most_costly_failures = 3;

// By the solution's name, on any number of threads or ranks. One with none is absent.
using Faults = std::map<std::string, int>;

// One problem under one Settings.
class Session {
 public:
  Session(const Job& job, const ProblemPlan& plan, Settings settings, Report& report,
          Progress& progress, Faults& faults)
      : job_(job),
        plan_(plan),
        settings_(std::move(settings)),
        report_(report),
        progress_(progress),
        faults_(faults) {
    for (const Solution& solution : plan.solutions)
      standings_[&solution].barred = solution.unusable;
  }

  void check(Preloader* preloader) {
    progress_.begin(fmt::format("Checking {} on {}", plan_.problem->name,
                                counted(std::ssize(plan_.tasks), "case")),
                    std::ssize(plan_.tasks));
    WorkerPool& pool = pool_.emplace(settings_, job_.reuses_workers);
    if (preloader != nullptr) preloader->move_on(plan_, pool);
    pool.load_ahead(true);
    const std::size_t first = report_.results.size();
    for (const std::vector<const Solution*>& turn : turns()) {
      for (const Task& task : plan_.tasks) check_one(task, turn);
    }
    put_in_order(first);
    pool.load_ahead(false);
    if (!job_.reuses_workers || !job_.timed || std::ranges::none_of(plan_.tasks, &Task::is_timed))
      pool_.reset();
  }

  // One small case for each solution is enough to start on, and each costs up to seconds.
  void shrink_failures(std::set<std::string>& done) {
    for (const Solution& solution : plan_.solutions) {
      const Task* smallest = nullptr;
      for (const Task& task : plan_.tasks) {
        if (is_worth_shrinking(result_of(task, solution)) &&
            (smallest == nullptr || task.needed_bytes() < smallest->needed_bytes()))
          smallest = &task;
      }
      if (smallest == nullptr || !done.insert(solution.name).second) continue;
      progress_.begin("Shrinking a failure of " + solution.name, 0);
      const std::vector<Solution> spares = unchosen_baselines();
      const auto baseline = std::ranges::find(spares, "cpu", &Solution::device);
      add_shrunk_case(result_of(*smallest, solution), job_, *smallest, solution,
                      baseline == spares.end() ? nullptr : &*baseline, settings_);
    }
  }

  void time() {
    std::vector<const Task*> tasks;
    for (const Task& task : plan_.tasks) {
      if (task.is_timed()) tasks.push_back(&task);
    }
    if (tasks.empty()) return;
    const int rounds = job_.schedule.workers * job_.schedule.rounds;
    progress_.begin(
        fmt::format("Timing {} on {}", plan_.problem->name, counted(std::ssize(tasks), "case")),
        std::ssize(tasks) * rounds);
    const std::vector<Solution> spares =
        job_.adds_baseline ? unchosen_baselines() : std::vector<Solution>{};
    WorkerPool pool = std::exchange(pool_, std::nullopt).value_or(WorkerPool(settings_));
    for (int i = 0; i < std::ssize(tasks); ++i) {
      const Task& task = *tasks[i];
      std::vector<const Solution*> entered = fit_to_time(task);
      if (entered.empty()) continue;
      for (const Solution& spare : spares) {
        if (std::ranges::count(entered, spare.device, &Solution::device) > 0)
          entered.push_back(&spare);
      }
      // Each device has its own ceilings, baseline and size of batch.
      for (const std::string where : {"cpu", device::on_gpu}) {
        std::vector<const Solution*> there = entered;
        std::erase_if(there, [&](const Solution* solution) { return solution->device != where; });
        if (there.empty()) continue;
        progress_.update(i * rounds, "the roofline");
        time_one(task, there, pool,
                 [&](int round) { progress_.update(i * rounds + round, task.item.name); });
      }
    }
  }

  void withdraw_times_of_failed() {
    for (const auto& [key, place] : places_) {
      if (key.first->is_timed()) withdraw_time_if_failed(report_.results[place]);
    }
  }

 private:
  struct Standing {
    std::optional<Failure> barred;
    int costly_failures = 0;
  };

  // Each that needs a GPU alone has a turn of its own, since its worker is slow to start again.
  [[nodiscard]] std::vector<std::vector<const Solution*>> turns() const {
    std::vector<std::vector<const Solution*>> turns(1);
    for (const Solution& solution : plan_.solutions)
      (device::needs_gpu_alone(solution.environment) ? turns.emplace_back() : turns[0])
          .push_back(&solution);
    return turns;
  }

  void check_one(const Task& task, const std::vector<const Solution*>& solutions) {
    throw_if_interrupted();
    progress_.update(&task - plan_.tasks.data(), task.item.name);
    std::vector<const Solution*> entered = solutions;
    std::erase_if(entered,
                  [&](const Solution* solution) { return obstacle(task, *solution).has_value(); });
    pool_->start_together(*plan_.problem, entered, 0, 0);
    const std::vector<Outcome> outcomes = check_task(task, entered, *pool_);
    auto next = outcomes.begin();
    for (const Solution* solution : solutions) {
      const std::optional<Failure> barred = obstacle(task, *solution);
      places_[{&task, solution}] = report_.results.size();
      report_.results.push_back(blank_result(task, *solution, settings_));
      record(task, *solution, barred ? Outcome{barred} : *next++, false);
    }
  }

  // Case by case, which is the order of the keys.
  void put_in_order(std::size_t first) {
    std::vector<Result> ordered;
    for (auto& [key, place] : places_)
      ordered.push_back(std::move(report_.results[std::exchange(place, first + ordered.size())]));
    std::ranges::move(ordered, report_.results.begin() + static_cast<std::ptrdiff_t>(first));
  }

  [[nodiscard]] std::optional<Failure> obstacle(const Task& task, const Solution& solution) const {
    const std::optional<Failure>& barred = standings_.at(&solution).barred;
    if (barred) return barred;
    if (job_.stop_at_first_failure && faults_.contains(solution.name))
      return Failure{Verdict::skipped, "not run after its first failure"};
    if (solution.compiles && !solution.is_named && !task.is_timed())
      return Failure{Verdict::skipped,
                     "it compiles for each shape, so it runs only the timed cases (--solution " +
                         solution.name + " runs all)"};
    return device::too_large_to_emulate(task, solution, job_.selection.suite);
  }

  Result& result_of(const Task& task, const Solution& solution) {
    return report_.results[places_.at({&task, &solution})];
  }

  void record(const Task& task, const Solution& solution, const Outcome& outcome, bool timed) {
    Result& result = result_of(task, solution);
    record_outcome(result, outcome, job_, task, solution, settings_, timed);
    if (!outcome.failure) return;

    Standing& standing = standings_[&solution];
    const Verdict verdict = result.verdict();
    if (outcome.failure->at_load) standing.barred = outcome.failure;
    if (!is_fault(verdict)) return;
    ++faults_[solution.name];
    const bool is_costly = verdict == Verdict::timeout || verdict == Verdict::out_of_memory;
    if (is_costly && !standing.barred && ++standing.costly_failures == most_costly_failures) {
      standing.barred =
          Failure{Verdict::skipped, fmt::format("not run after {} cases ended in {}",
                                                most_costly_failures, to_string(verdict))};
    }
  }

  // Speed-ups are over the baseline, so it is timed even if it was not chosen. It gets no results.
  [[nodiscard]] std::vector<Solution> unchosen_baselines() const {
    std::vector<Solution> spares;
    for (Solution& solution : trusted_solutions(*plan_.problem)) {
      if (!is_baseline(solution) ||
          std::ranges::count(plan_.solutions, solution.name, &Solution::argument) > 0)
        continue;
      build_for(solution, *plan_.problem, job_);
      if (!solution.unusable) spares.push_back(solution);
    }
    return spares;
  }

  static bool is_worth_shrinking(const Result& result) {
    const Verdict verdict = result.verdict();
    return (verdict == Verdict::wrong_answer || verdict == Verdict::crash) && result.can_fail_run &&
           !result.failure->at_load && result.case_name != shrunk_case_name &&
           !result.failure->cause.ends_with(ranks::dropped_out);
  }

  static bool is_baseline(const Solution& solution) {
    return solution.is_trusted &&
           (solution.name == baseline_name || solution.name == device::baseline_name);
  }

  [[nodiscard]] bool is_disqualified(const Solution& solution) const {
    return faults_.contains(solution.name) && !job_.time_partial;
  }

  std::vector<const Solution*> fit_to_time(const Task& task) {
    std::vector<const Solution*> fit;
    for (const Solution& solution : plan_.solutions) {
      if (!result_of(task, solution).failure && !standings_[&solution].barred &&
          !is_disqualified(solution) && solution.device != device::on_emulator)
        fit.push_back(&solution);
    }
    return fit;
  }

  void time_one(const Task& task, const std::vector<const Solution*>& entered, WorkerPool& pool,
                const std::function<void(int)>& on_round) {
    pool.start_together(*plan_.problem, entered, 1, job_.schedule.workers);
    const auto [timed, floor, why_no_floor] =
        measure_with_floor(task, entered, job_, pool, report_.machine.ceilings, on_round);
    const auto baseline = std::ranges::find_if(
        entered, [](const Solution* solution) { return is_baseline(*solution); });
    for (std::size_t i = 0; i < entered.size(); ++i) {
      if (!standings_.contains(entered[i])) continue;
      record(task, *entered[i], timed[i], true);
      if (timed[i].failure) continue;
      Result& result = result_of(task, *entered[i]);
      add_time(result, task, *entered[i], timed[i], floor);
      if (!floor) result.notes.push_back(why_no_floor);
      if (baseline != entered.end())
        add_speedup(result, **baseline, timed[baseline - entered.begin()]);
    }
  }

  // A time stands only for a solution that is right, unless --time-partial asks for it anyway.
  void withdraw_time_if_failed(Result& result) const {
    if (result.failure || !faults_.contains(result.solution)) return;
    const std::string failed = counted(faults_.at(result.solution), "other case");
    if (job_.time_partial) {
      if (result.time) result.notes.push_back("timed although it failed " + failed);
      return;
    }
    result.time.reset();
    result.speedup.reset();
    result.floor.reset();
    result.notes = {"not timed, because it failed " + failed + " (--time-partial times it anyway)"};
  }

  const Job& job_;
  const ProblemPlan& plan_;
  Settings settings_;
  Report& report_;
  Progress& progress_;
  Faults& faults_;
  std::optional<WorkerPool> pool_;  ///< That of the checks, for as long as timing has a use for it.
  std::map<const Solution*, Standing> standings_;
  std::map<std::pair<const Task*, const Solution*>, std::size_t> places_;
};

}  // namespace

void judge_problem(const Job& job, ProblemPlan& plan, Report& report, Progress& progress,
                   Preloader* preloader) {
  build_solutions(job, plan, progress);
  if (plan.solutions.empty()) return;
  for (const Solution& solution : plan.solutions) {
    if (solution.device == device::on_gpu && report.machine.gpus.empty())
      report.machine.gpus = device::gpus().found;
    for (GpuInfo& gpu : report.machine.gpus) {
      if (gpu.runtime.empty()) gpu.runtime = solution.cuda_runtime;
    }
    report.solutions.push_back(describe_solution(*plan.problem, solution));
  }
  const std::vector<ranks::Configuration> configurations = ranks::configurations_of(job, plan);
  Faults faults;
  std::deque<Session> sessions;
  for (const ranks::Configuration& configuration : configurations)
    sessions.emplace_back(job, configuration.plan, configuration.settings, report, progress, faults)
        .check(preloader);
  if (preloader != nullptr) preloader->finish();
  std::set<std::string> shrunk;
  for (Session& session : sessions) {
    if (!job.shrink_folder.empty()) session.shrink_failures(shrunk);
  }
  if (!job.timed) return;
  std::exception_ptr interruption;
  try {
    for (Session& session : sessions) session.time();
  } catch (...) {
    interruption = std::current_exception();
  }
  for (Session& session : sessions) session.withdraw_times_of_failed();
  if (interruption) std::rethrow_exception(interruption);
}

}  // namespace kj

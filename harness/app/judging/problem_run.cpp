#include "app/judging/problem_run.hpp"

#include <fmt/format.h>

#include "app/judging/builds.hpp"
#include "app/judging/checked_problem.hpp"
#include "engine/self_test.hpp"

namespace kj {
namespace {

// Each device has its own ceilings, baseline and size of batch.
std::map<Device, Solutions> fit_to_time(const Task& task, const Configuration& configuration,
                                        const Job& job, Results& results) {
  std::map<Device, Solutions> fit;
  for (const Solution& solution : configuration.plan.solutions) {
    if (!results.find({task, solution, configuration.settings})->failure &&
        !results.exclusion_of(solution) &&
        (results.faults_of(solution.name) == 0 || job.time_partial) &&
        backend_for(*task.problem, solution.device).is_timed())
      fit[solution.device].push_back(&solution);
  }
  return fit;
}

void time_configuration(const Job& job, const Configuration& configuration, CheckedProblem& checked,
                        Report& report, Progress& progress) {
  const ProblemPlan& plan = configuration.plan;
  const std::int64_t count = std::ranges::count_if(plan.tasks, &Task::is_timed);
  if (count == 0) return;
  const std::int64_t rounds = std::int64_t{job.schedule.workers} * job.schedule.rounds;
  progress.begin(fmt::format("Timing {} on {}", plan.problem->name, counted(count, "case")),
                 count * rounds);
  // They get no results.
  const std::vector<Solution> baselines =
      job.adds_baseline ? unchosen_baselines(job, plan) : std::vector<Solution>{};
  auto kept = checked.pools.extract(&configuration);
  WorkerPool pool = kept ? std::move(kept.mapped()) : WorkerPool(configuration.settings);
  std::int64_t done = 0;
  for (const Task& task : plan.tasks) {
    if (!task.is_timed()) continue;
    for (const auto& [device, chosen] : fit_to_time(task, configuration, job, checked.results)) {
      Solutions entered = chosen;
      for (const Solution& baseline : baselines) {
        if (baseline.device == device) entered.push_back(&baseline);
      }
      progress.update(done, "the roofline");
      pool.start_together(*plan.problem, entered, 1, job.schedule.workers);
      const Measurement measurement =
          measure_on_schedule(task, entered, job, pool, report.machine.ceilings,
                              [&](int round) { progress.update(done + round, task.item.name); });
      const auto baseline = std::ranges::find(entered, Role::baseline, &Solution::role);
      if (baseline != entered.end() && is_self_tested(job, plan) &&
          is_tested_baseline(job, **baseline))
        require_right_baseline(task, measurement.of(**baseline));
      for (const Solution* solution : chosen)
        record_timed(checked.results, job, {task, *solution, pool.settings()}, measurement,
                     baseline == entered.end() ? nullptr : *baseline);
    }
    done += rounds;
  }
}

// A time stands only for a solution that is right, unless --time-partial asks for it anyway.
void withdraw_time(Result& result, int faults, const Job& job) {
  if (result.failure || faults == 0) return;
  const std::string failed = counted(faults, "other case");
  if (job.time_partial) {
    if (result.time) result.notes.push_back("timed although it failed " + failed);
    return;
  }
  result.time.reset();
  result.speedup.reset();
  result.floor.reset();
  result.notes = {"not timed, because it failed " + failed + " (--time-partial times it anyway)"};
}

Words named_in(const ProblemPlan& plan) {
  Words names;
  for (const Solution& solution : plan.solutions) {
    if (solution.is_named) names.push_back(solution.name);
  }
  return names;
}

}  // namespace

void judge_problem(const Job& job, ProblemPlan& plan, Report& report, Progress& progress,
                   Preloader* preloader) {
  const Words named = named_in(plan);
  CheckedProblem checked(job, plan, report, progress);
  for (const std::string& name : named) {
    if (contains(named_in(plan), name)) continue;
    report.results.push_back({.problem = plan.problem->name,
                              .solution = name,
                              .failure = Failure{Verdict::skipped, left_out_cause}});
  }
  std::exception_ptr interruption;
  try {
    checked.check(preloader);
    for (const Configuration& configuration : checked.configurations) {
      if (job.timed) time_configuration(job, configuration, checked, report, progress);
    }
  } catch (const ProblemFault&) {
    throw;  // Its verdicts so far say nothing of the solutions.
  } catch (...) {
    interruption = std::current_exception();
  }
  checked.for_each([&](const ResultSubject& subject, Result& result) {
    if (job.timed && subject.task.is_timed())
      withdraw_time(result, checked.results.faults_of(result.solution), job);
  });
  append(report.results, checked.listed());
  if (interruption) std::rethrow_exception(interruption);
}

Measurement measure_on_schedule(const Task& task, const Solutions& solutions, const Job& job,
                                WorkerPool& pool, std::vector<Ceilings>& known,
                                std::function<void(int)> on_round,
                                std::map<const Solution*, double> allowances_s) {
  const Sampling sampling{.rounds = job.schedule.rounds,
                          .sample_s = job.schedule.sample_s,
                          .roofline = Roofline{&job.build, &known},
                          .on_round = std::move(on_round)};
  Measurement measurement =
      measure(task, solutions, sampling,
              {.workers = job.schedule.workers, .allowances_s = std::move(allowances_s)}, pool);
  std::ranges::for_each(measurement.timed, fail_if_drowned_out);
  return measurement;
}

void fail_if_drowned_out(Timed& timed) {
  if (!timed.failure && timed.is_drowned_out())
    timed.failure = machine_fault(
        "it could not be timed, because other programs had its CPUs nearly all the time");
}

Result& record_timed(Results& results, const Job& job, const ResultSubject& subject,
                     const Measurement& measurement, const Solution* baseline) {
  Result& result = results.record(subject, measurement, baseline);
  if (is_fault(result.verdict())) result.repeat = repeat_command(job, subject, true);
  return result;
}

}  // namespace kj

#include "app/tune/variant_timing.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/judging/configurations.hpp"
#include "app/judging/problem_run.hpp"
#include "app/tune/variant_checks.hpp"

namespace kj {
namespace {

constexpr std::size_t screened_together = 7;
constexpr int screening_rounds = 4;

class VariantTiming {
 public:
  VariantTiming(const Job& job, const ProblemPlan& cases, const std::vector<Variant>& variants,
                Report& report, Progress& progress)
      : job_(job), report_(report), progress_(progress) {
    for (const Variant& variant : variants) {
      variants_[variant.solution.name] = &variant;
      if (is_right(report, variant.solution.name)) right_.push_back(&variant.solution);
    }
    for (Result& result : report.results) results_[result.key()] = &result;
    if (right_.empty()) return;
    configurations_ = configurations_of(job, {cases.problem, cases.tasks, {*right_[0]}});
    for (const Configuration& configuration : configurations_) {
      for (const Task& task : configuration.plan.tasks) {
        if (task.is_timed()) cases_.push_back({&task, &configuration.settings});
      }
    }
    rough_.resize(cases_.size());
  }

  void screen() {
    progress_.begin("Screening " + counted(std::ssize(right_), "variant"), std::ssize(right_));
    for (std::size_t first = 0; first < right_.size(); first += screened_together) {
      const std::span group =
          std::span(right_).subspan(first, std::min(screened_together, right_.size() - first));
      Pools pools;
      for (std::size_t i = 0; i < cases_.size(); ++i) {
        progress_.update(static_cast<std::int64_t>(first), cases_[i].task->item.name);
        screen_case(i, group, pools);
      }
    }
  }

  /// False if a finalist turned out wrong, so that others may deserve its place.
  bool hold_final(std::size_t leaders) {
    std::vector<Solutions> finalists(cases_.size());
    for (std::size_t i = 0; i < cases_.size(); ++i) {
      add_finalists(finalists[i], rough_, leaders);
      add_finalists(finalists[i], std::span(rough_).subspan(i, 1), leaders);
      if (rough_[i].empty()) finalists[i].clear();
    }
    progress_.begin("Timing the best afresh", job_.schedule.workers * std::ssize(cases_));
    std::vector<Measurement> measurements(cases_.size());
    // Worker by worker, so that each finalist has one process at a time.
    for (int worker = 0; worker < job_.schedule.workers; ++worker) {
      Pools pools;
      for (std::size_t i = 0; i < cases_.size(); ++i) {
        if (finalists[i].empty()) continue;
        progress_.update(worker * std::ssize(cases_) + static_cast<std::int64_t>(i),
                         cases_[i].task->item.name);
        measurements[i] = measure(*cases_[i].task, finalists[i],
                                  {.rounds = job_.schedule.rounds,
                                   .sample_s = job_.schedule.sample_s,
                                   .equalises_batches = true,
                                   .rough_s = fastest_on(i)->second.median_s},
                                  {.workers = worker + 1}, pool_for(i, pools), measurements[i]);
      }
    }
    const bool are_right = std::ranges::none_of(measurements, [](const Measurement& measurement) {
      return std::ranges::any_of(measurement.timed, [](const Timed& timed) {
        return timed.failure && is_fault(timed.failure->verdict);
      });
    });
    for (std::size_t i = 0; i < cases_.size(); ++i) {
      for (Timed& timed : measurements[i].timed) {
        fail_if_drowned_out(timed);
        if (are_right || timed.failure) record(i, *timed.solution, measurements[i]);
      }
    }
    return are_right;
  }

  [[nodiscard]] std::vector<Contender> contenders() const { return contenders_on(rough_); }

 private:
  struct TimedCase {
    const Task* task;
    const Settings* settings;
  };
  using Pools = std::map<const Settings*, WorkerPool>;

  WorkerPool& pool_for(std::size_t i, Pools& pools) const {
    return pools.try_emplace(cases_[i].settings, *cases_[i].settings).first->second;
  }

  [[nodiscard]] ResultSubject subject_of(std::size_t i, const Solution& solution) const {
    return {*cases_[i].task, solution, *cases_[i].settings};
  }

  [[nodiscard]] RoughTimes::const_iterator fastest_on(std::size_t i) const {
    return std::ranges::min_element(rough_[i], {},
                                    [](const auto& one) { return one.second.median_s; });
  }

  // The fastest so far joins each group, whose times are scaled by its own, so that a change in the
  // machine's speed between groups cancels.
  void screen_case(std::size_t i, std::span<const Solution*> group, Pools& pools) {
    Solutions entered;
    std::ranges::copy_if(group, std::back_inserter(entered), [&](const Solution* solution) {
      return !results_.at(subject_of(i, *solution).key())->failure &&
             is_right(report_, solution->name);
    });
    if (entered.empty()) return;
    const auto leader = fastest_on(i);
    const bool has_leader = leader != rough_[i].end();
    if (has_leader) entered.push_back(&variants_.at(leader->first)->solution);
    const Measurement measurement = measure(
        *cases_[i].task, entered,
        {.rounds = screening_rounds, .sample_s = job_.schedule.sample_s, .guarded_workers = 0},
        {.workers = 1}, pool_for(i, pools));
    const Timed& last = measurement.timed.back();
    const double scale =
        has_leader && !last.failure ? leader->second.median_s / median(last.samples.values) : 1;
    for (const Timed& timed : measurement.timed) {
      const std::vector<double>& times_s = timed.samples.values;
      if (timed.failure) {
        record(i, *timed.solution, measurement);
      } else {
        rough_[i].try_emplace(timed.solution->name, RoughTime{scale * median(times_s),
                                                              scale * std::ranges::min(times_s)});
      }
    }
  }

  void add_finalists(Solutions& finalists, std::span<const RoughTimes> cases,
                     std::size_t leaders) const {
    for (const Contender& contender : contenders_on(cases)) {
      if (contender.is_slow) continue;
      if (leaders-- == 0) return;
      const Solution* solution = &variants_.at(contender.name)->solution;
      if (std::ranges::count(finalists, solution) == 0) finalists.push_back(solution);
    }
  }

  // Its time or its failure, in the place of its check.
  void record(std::size_t i, const Solution& solution, const Measurement& measurement) {
    const ResultSubject subject = subject_of(i, solution);
    Result& checked = *results_.at(subject.key());
    Results results(job_.selection.scope.get());
    Result& timed = record_timed(results, job_, subject, measurement, nullptr);
    add_flags_to_repeat(timed, *variants_.at(solution.name));
    timed.work = std::move(checked.work);
    timed.suite_rule = std::move(checked.suite_rule);
    if (!timed.failure) timed.error_ratio = std::max(timed.error_ratio, checked.error_ratio);
    checked = timed;
    for (std::size_t other = 0; other < cases_.size() && checked.failure; ++other) {
      if (other == i || !is_right(report_, solution.name)) rough_[other].erase(solution.name);
    }
  }

  const Job& job_;
  Report& report_;
  Progress& progress_;
  std::map<std::string, const Variant*> variants_;
  std::map<ResultKey, Result*> results_;
  Solutions right_;
  std::vector<Configuration> configurations_;
  std::vector<TimedCase> cases_;
  std::vector<RoughTimes> rough_;  // By case.
};

}  // namespace

std::vector<Contender> time_variants(const Job& job, const ProblemPlan& cases,
                                     const std::vector<Variant>& variants, std::size_t leaders,
                                     Report& report, Progress& progress) {
  VariantTiming timing(job, cases, variants, report, progress);
  timing.screen();
  while (!timing.contenders().empty() && !timing.hold_final(leaders)) {
  }
  return timing.contenders();
}

}  // namespace kj

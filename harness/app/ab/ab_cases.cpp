#include "app/ab/ab_cases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/system/clock.hpp"
#include "engine/process/loading.hpp"
#include "report/analysis/changes.hpp"

namespace kj {
namespace {

// One more worker for each side. If time runs out, they leave no trace.
void add_measurement(AbCase& ab_case, WorkerPool& pool, int rounds, double deadline_s) {
  // There are very many rounds, so they are short, and each is checked lightly.
  const Sampling sampling{.rounds = rounds,
                          .sample_s = 1.5e-3,
                          .spot_share = 1.0 / 16,
                          .guarded_workers = 2,
                          .equalises_batches = true};
  const double start_s = now_s();
  const Solution& old_version = ab_case.side(0).solution;
  const Solution& new_version = ab_case.side(1).solution;
  Measurement& both = ab_case.measurement;
  both = measure(*ab_case.task, {&old_version, &new_version}, sampling,
                 {both.workers + 1, deadline_s}, pool, both);
  if (ab_case.failure()) return;
  ab_case.test->add(
      medians_by_worker(paired_ratios(both.of(new_version).samples, both.of(old_version).samples))
          .at(both.workers - 1));
  ab_case.spent_s += now_s() - start_s;
}

bool is_decided_slower(const AbCase& ab_case) {
  return ab_case.test->is_decided() &&
         change_of_ratio(*ab_case.test->conclusion(), ab_case.threshold) == Change::slower;
}

}  // namespace

std::optional<Failure> AbCase::failure() const {
  for (const Timed& timed : measurement.timed) {
    if (timed.failure) return timed.failure;
  }
  return std::nullopt;
}

bool time_cases(std::deque<AbCase>& cases, const Job& job, double confidence, double budget_s,
                Progress& progress) {
  const double deadline_s = now_s() + budget_s;
  const std::int64_t count = std::ssize(cases);
  for (AbCase& ab_case : cases)
    ab_case.test.emplace(ab_case.threshold, (1 - confidence) / static_cast<double>(count));
  progress.begin("Timing both on " + counted(count, "case"), count);
  try {
    // Every undecided case gets a worker in turn, so that the budget is shared among them.
    for (int worker = 0; std::ranges::any_of(cases, &AbCase::is_open); ++worker) {
      std::optional<WorkerPool> pool;
      const Configuration* configuration = nullptr;
      for (AbCase& ab_case : cases) {
        if (!ab_case.is_open()) continue;
        if (std::exchange(configuration, ab_case.configuration) != ab_case.configuration)
          pool.emplace(configuration->settings);
        progress.update(count - std::ranges::count_if(cases, &AbCase::is_open),
                        fmt::format("{}, worker {}", ab_case.task->item.name, worker + 1));
        add_measurement(ab_case, *pool, job.schedule.rounds, deadline_s);
        if (job.stop_at_first_failure && is_decided_slower(ab_case)) return true;
      }
    }
  } catch (const OutOfTime&) {
    return false;
  }
  return true;
}

double budget_to_settle(const std::deque<AbCase>& cases, double spent_s) {
  constexpr double margin = 1.5;
  // Until one has been finished. A Python worker spends seconds on its imports.
  constexpr double usual_measurement_s = 1, slow_measurement_s = 5;
  double closed_s = 0, turn_s = 0;
  int turns = 0;
  for (const AbCase& ab_case : cases) {
    if (!ab_case.is_open()) {
      closed_s += ab_case.spent_s;
      continue;
    }
    const double guess_s = is_slow_to_start(ab_case.configuration->plan.solutions[0])
                               ? slow_measurement_s
                               : usual_measurement_s;
    turn_s += ab_case.test->count() > 0 ? ab_case.spent_s / ab_case.test->count() : guess_s;
    turns =
        std::max(turns, ab_case.test->measurements_to_settle(tolerated_ratio(ab_case.threshold)));
  }
  const double seconds = std::max({margin * (closed_s + turns * turn_s), 2 * spent_s, 1.0});
  const double unit = std::pow(10, std::floor(std::log10(seconds)));
  return std::ceil(seconds / unit) * unit;
}

}  // namespace kj

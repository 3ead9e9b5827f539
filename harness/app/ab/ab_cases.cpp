#include "app/ab/ab_cases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/system/clock.hpp"
#include "base/system/interrupt.hpp"

namespace kj {
namespace {

struct OutOfTime {};

void measure(AbCase& ab_case, WorkerPool& pool, int worker, int rounds, double deadline_s) {
  const auto watch_clock = [&](int /*round*/) {
    throw_if_interrupted();
    if (now_s() > deadline_s) throw OutOfTime{};
  };
  watch_clock(0);
  const double start_s = now_s();
  const std::vector<Solution>& both = ab_case.configuration->plan.solutions;
  const Prospect prospect{.rough_s = rough_time_s(*ab_case.task, both[0], pool.settings()),
                          .is_duel = true};
  // A worker trial that is cut short leaves no trace.
  std::vector<Timed> timed = ab_case.timed;
  play_heat(*ab_case.task, {&both[0], &both[1]}, pool, worker, rounds, prospect, timed,
            watch_clock);
  const std::size_t first = ab_case.timed[0].samples.values.size();
  ab_case.timed = std::move(timed);
  if (ab_case.timed[0].failure || ab_case.timed[1].failure) return;
  std::vector<double> ratios;
  for (std::size_t i = first; i < ab_case.timed[0].samples.values.size(); ++i)
    ratios.push_back(ab_case.timed[1].samples.values[i] / ab_case.timed[0].samples.values[i]);
  ab_case.test->add(median(ratios));
  ab_case.spent_s += now_s() - start_s;
}

bool is_decided_slower(const AbCase& ab_case) {
  return ab_case.test->is_decided() &&
         change_of_ratio(*ab_case.test->conclusion(), ab_case.threshold) == Change::slower;
}

}  // namespace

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
      const ranks::Configuration* configuration = nullptr;
      for (AbCase& ab_case : cases) {
        if (!ab_case.is_open()) continue;
        if (std::exchange(configuration, ab_case.configuration) != ab_case.configuration)
          pool.emplace(configuration->settings);
        progress.update(count - std::ranges::count_if(cases, &AbCase::is_open),
                        fmt::format("{}, worker {}", ab_case.task->item.name, worker + 1));
        measure(ab_case, *pool, worker, job.schedule.rounds, deadline_s);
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

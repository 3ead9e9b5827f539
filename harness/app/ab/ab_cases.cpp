#include "app/ab/ab_cases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/system/clock.hpp"
#include "base/system/interrupt.hpp"

namespace kj {
namespace {

struct OutOfTime {};

void measure(Bout& bout, WorkerPool& pool, int worker, int rounds, double deadline_s) {
  const auto watch_clock = [&](int /*round*/) {
    throw_if_interrupted();
    if (now_s() > deadline_s) throw OutOfTime{};
  };
  watch_clock(0);
  const double start_s = now_s();
  const std::vector<Solution>& both = bout.sitting->plan.solutions;
  const Prospect prospect{.rough_s = rough_time_s(*bout.task, both[0], pool.settings()),
                          .is_duel = true};
  // A heat that is cut short leaves no trace.
  std::vector<Timed> timed = bout.timed;
  play_heat(*bout.task, {&both[0], &both[1]}, pool, worker, rounds, prospect, timed, watch_clock);
  const std::size_t first = bout.timed[0].samples.values.size();
  bout.timed = std::move(timed);
  if (bout.timed[0].failure || bout.timed[1].failure) return;
  std::vector<double> ratios;
  for (std::size_t i = first; i < bout.timed[0].samples.values.size(); ++i)
    ratios.push_back(bout.timed[1].samples.values[i] / bout.timed[0].samples.values[i]);
  bout.test->add(median(ratios));
  bout.spent_s += now_s() - start_s;
}

bool is_decided_slower(const Bout& bout) {
  return bout.test->is_decided() &&
         change_of_ratio(*bout.test->conclusion(), bout.threshold) == Change::slower;
}

}  // namespace

bool play_bouts(std::deque<Bout>& bouts, const Job& job, double confidence, double budget_s,
                Progress& progress) {
  const double deadline_s = now_s() + budget_s;
  const std::int64_t count = std::ssize(bouts);
  for (Bout& bout : bouts)
    bout.test.emplace(bout.threshold, (1 - confidence) / static_cast<double>(count));
  progress.begin("Timing both on " + counted(count, "case"), count);
  try {
    // Every undecided case gets a worker in turn, so that the budget is shared among them.
    for (int worker = 0; std::ranges::any_of(bouts, &Bout::is_open); ++worker) {
      std::optional<WorkerPool> pool;
      const ranks::Sitting* sitting = nullptr;
      for (Bout& bout : bouts) {
        if (!bout.is_open()) continue;
        if (std::exchange(sitting, bout.sitting) != bout.sitting) pool.emplace(sitting->settings);
        progress.update(count - std::ranges::count_if(bouts, &Bout::is_open),
                        fmt::format("{}, worker {}", bout.task->item.name, worker + 1));
        measure(bout, *pool, worker, job.schedule.rounds, deadline_s);
        if (job.stop_at_first_failure && is_decided_slower(bout)) return true;
      }
    }
  } catch (const OutOfTime&) {
    return false;
  }
  return true;
}

double budget_to_settle(const std::deque<Bout>& bouts, double spent_s) {
  constexpr double margin = 1.5;
  // Until one has been finished. A Python worker spends seconds on its imports.
  constexpr double usual_measurement_s = 1, slow_measurement_s = 5;
  double closed_s = 0, turn_s = 0;
  int turns = 0;
  for (const Bout& bout : bouts) {
    if (!bout.is_open()) {
      closed_s += bout.spent_s;
      continue;
    }
    const double guess_s = is_slow_to_start(bout.sitting->plan.solutions[0]) ? slow_measurement_s
                                                                             : usual_measurement_s;
    turn_s += bout.test->count() > 0 ? bout.spent_s / bout.test->count() : guess_s;
    turns = std::max(turns, bout.test->measurements_to_settle(tolerated_ratio(bout.threshold)));
  }
  const double seconds = std::max({margin * (closed_s + turns * turn_s), 2 * spent_s, 1.0});
  const double unit = std::pow(10, std::floor(std::log10(seconds)));
  return std::ceil(seconds / unit) * unit;
}

}  // namespace kj

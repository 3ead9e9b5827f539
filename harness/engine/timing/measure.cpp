#include "engine/timing/measure.hpp"

#include <fmt/format.h>

#include "base/system/clock.hpp"
#include "base/system/hash.hpp"
#include "base/system/interrupt.hpp"
#include "engine/timing/roofline.hpp"
#include "engine/timing/worker_trial.hpp"

namespace kj {
namespace {

double rough_time_s(const Cost& cost, const BatchRules& rules, CacheRule cache) {
  const double bytes_per_s = cache == CacheRule::cold ? 20e9 : 100e9;
  return std::max((cost.bytes_read + cost.bytes_written) / bytes_per_s, cost.operations / 100e9) /
         rules.cores;
}

void play_worker(const TrialPlan& plan, std::vector<Timed>& timed, WorkerPool& pool) {
  if (!timed[0].solution->is_exclusive) return play_trial(plan, timed, pool);
  // Only one of them can have the device at a time, so each plays the same rounds in its turn.
  Random order(
      derive_noise(pool.settings().seed, fmt::format("{} turns {}", plan.task.hash, plan.worker)));
  for (const std::int64_t i : order.permutation(std::ssize(timed)))
    play_trial(plan, {&timed[i], 1}, pool);
}

}  // namespace

bool Timed::is_drowned_out() const {
  // The upper median, since of two samples one may have had its waits overestimated.
  std::vector<double> sorted_s = unhindered_s;
  std::ranges::sort(sorted_s);
  return !sorted_s.empty() &&
         median(samples.values) > most_slowdown * sorted_s[sorted_s.size() / 2];
}

Measurement measure(const Task& task, const Solutions& solutions, const Sampling& sampling,
                    const Stopping& stopping, WorkerPool& pool, Measurement so_far) {
  const Settings& settings = pool.settings();
  const Backend& backend = backend_for(*task.problem, solutions[0]->device);
  const Cost cost = task.problem->cost(task.item);
  for (std::size_t i = so_far.timed.size(); i < solutions.size(); ++i)
    so_far.timed.emplace_back().solution = solutions[i];

  std::optional<RooflineSampler> roofline;
  // A time does not need a floor.
  const auto update_floor = [&](const auto& step) {
    try {
      step();
      so_far.floor = roofline->floor();
    } catch (const Failure& failure) {
      so_far.why_no_floor = failure.cause;
      so_far.floor.reset();
    }
  };
  if (const std::optional<Roofline>& source = sampling.roofline) {
    const DType dtype = task.item.inputs.empty() ? DType::float32 : task.item.inputs[0].spec.dtype;
    const auto bytes = static_cast<std::int64_t>(cost.bytes_read + cost.bytes_written);
    update_floor([&] {
      roofline.emplace(cost, dtype,
                       backend.ceilings(bytes, *source->options, settings, *source->known),
                       settings);
    });
  }
  const auto watch_clock = [&] {
    throw_if_interrupted();
    if (now_s() > stopping.deadline_s) throw OutOfTime{};
  };
  const auto begin_round = [&](int round) {
    watch_clock();
    if (sampling.on_round) sampling.on_round(round);
    if (so_far.floor) update_floor([&] { roofline->sample(); });
    return so_far.floor ? so_far.floor->seconds : 0;
  };
  const double rough_s = so_far.floor
                             ? so_far.floor->seconds
                             : sampling.rough_s.value_or(rough_time_s(
                                   cost, backend.batch_rules(solutions, settings), settings.cache));

  const auto is_running = [](const Timed& timed) { return !timed.failure; };
  for (; so_far.workers < stopping.workers && std::ranges::any_of(so_far.timed, is_running);
       ++so_far.workers) {
    watch_clock();
    const Steal before = Steal::now(settings.used_cpus());
    play_worker({task, backend, sampling, stopping, so_far.workers, rough_s, begin_round},
                so_far.timed, pool);
    so_far.steal.add_between(before, Steal::now(settings.used_cpus()));
  }
  return so_far;
}

}  // namespace kj

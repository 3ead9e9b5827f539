#include "timing/rounds.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "device/exclusive_use.hpp"
#include "device/gpus.hpp"
#include "system/clock.hpp"
#include "system/hash.hpp"
#include "system/machine.hpp"

namespace kj {
namespace {

constexpr double duel_sample_s = 1.5e-3;
constexpr double duel_spot_share = 1.0 / 16;
// Planted values are slow to make, so a duel has them in its first workers only.
constexpr int duel_planted_workers = 2;
constexpr double least_call_s = 500e-9;
constexpr std::int64_t most_batch_tensors = 1 << 15;
constexpr std::int64_t cold_batch_bytes = 256 << 20;
// A GPU's events leave the hand-over out, and every byte of a sample must first be made and sent.
constexpr double usual_gpu_sample_s = 1e-3;
// While the GPU is held, all their launches must fit in the driver's queue, of about a thousand.
constexpr std::int64_t most_gpu_calls = 64;
constexpr int calibration_rounds = 4;
constexpr int most_whole_checks = 1;

// The most that a batch may take.
struct BatchLimits {
  double seconds;
  std::int64_t bytes;
  std::int64_t calls;

  [[nodiscard]] int calls_for(double call_s) const {
    return static_cast<int>(
        std::clamp<double>(seconds / std::max(call_s, least_call_s), 1,
                           static_cast<double>(std::max<std::int64_t>(calls, 1))));
  }
};

// A warm batch must stay in the cache.
BatchLimits limits_of_device(const std::vector<const Solution*>& solutions,
                             const Settings& settings) {
  const bool is_cold = settings.cache == CacheRule::cold;
  if (solutions[0]->device != device::on_gpu) {
    return {usual_sample_s, is_cold ? cold_batch_bytes : last_level_cache_bytes() / 4,
            most_batch_tensors};
  }
  const GpuInfo& gpu = device::gpus().found.at(solutions[0]->gpu);
  // A stranger's samples must be long beside what the judge's own clock cannot vouch for.
  return {settings.sandbox ? usual_sample_s : usual_gpu_sample_s,
          is_cold ? gpu.memory_bytes / 2 / std::ssize(solutions) : gpu.cache_bytes / 4,
          most_gpu_calls};
}

// `calls` is enough for the fastest solution.
BatchLimits limits_for(const Task& task, const std::vector<const Solution*>& solutions,
                       const Settings& settings, const Prospect& prospect,
                       std::int64_t host_bytes_per_call) {
  BatchLimits limits = limits_of_device(solutions, settings);
  limits.seconds = prospect.is_duel ? duel_sample_s : prospect.sample_s.value_or(limits.seconds);
  const std::int64_t tensors = std::ssize(task.item.inputs) + std::ssize(task.outputs);
  limits.calls =
      std::min({limits.calls, limits.bytes / (task.input_bytes() + task.output_bytes() + 1),
                most_batch_tensors / (tensors + 1),
                available_memory_bytes() / 4 / (host_bytes_per_call + 1)});
  limits.calls = limits.calls_for(prospect.rough_s);
  return limits;
}

// One worker for each solution, on memory of their own.
class Heat {
 public:
  Heat(const Task& task, const std::vector<const Solution*>& solutions, WorkerPool& pool,
       int worker, int slots, const Prospect& prospect, std::vector<Timed>& timed)
      : worker_(worker),
        prospect_(prospect),
        timed_(timed),
        order_(derive_noise(pool.settings().seed, fmt::format("{} order {}", task.hash, worker))),
        arena_(make_arena({task, slots}, pool)),
        contestants_(solutions.size()) {
    for (const std::int64_t i : order_.permutation(std::ssize(solutions))) {
      // Worker 0 is the one that was checked.
      timed_[i].attempt([&] {
        const double start_s = now_s();
        contestants_[i] = arena_->enter(*solutions[i], worker + 1);
        charge(i, now_s() - start_s);
      });
      timed_[i].calls = std::min(timed_[i].calls, slots);
    }
  }

  /// Calls `record(result, contestant, sample)` after each solution's sample.
  template <class Record>
  void play_round(const Record& record, const std::string& fill = "") {
    int calls = 0;
    for (const Timed& timed : timed_) calls = std::max(calls, timed.failure ? 0 : timed.calls);
    if (calls == 0) return;
    arena_->load(
        {fmt::format("worker {} round {}", worker_, rounds_played_++), calls, false, fill,
         prospect_.is_duel
             ? duel_spot_share
             : std::min(prospect_.sample_s.value_or(usual_sample_s) / usual_sample_s, 1.0)});
    for (const std::int64_t i : order_.permutation(std::ssize(timed_))) {
      Timed& timed = timed_[i];
      timed.attempt([&] {
        const Sample sample = contestants_[i]->sample(timed.calls);
        charge(i, sample.seconds);
        timed.error_ratio = std::max(timed.error_ratio, sample.error_ratio);
        record(timed, *contestants_[i], sample);
      });
    }
  }

  void finish() {
    for (std::size_t i = 0; i < timed_.size(); ++i) timed_[i].finish(contestants_[i].get());
  }

 private:
  void charge(std::size_t i, double seconds) {
    timed_[i].spent_s += seconds;
    if (!prospect_.allowances_s.empty() && timed_[i].spent_s > prospect_.allowances_s[i])
      throw Failure{Verdict::timeout, "it used up its time budget (see --budget)"};
  }

  int worker_;
  const Prospect& prospect_;
  int rounds_played_ = 0;
  std::vector<Timed>& timed_;
  Random order_;
  std::unique_ptr<Arena> arena_;
  std::vector<std::unique_ptr<Contestant>> contestants_;
};

// The first worker's warm-up also sizes the batches. The number of rounds depends on no time that a
// solution took, so stalling cannot cut it short.
void warm_up(Heat& heat, int worker, const BatchLimits& limits, const Prospect& prospect,
             std::vector<Timed>& results) {
  for (int round = 0; round < (worker == 0 && limits.calls > 1 ? calibration_rounds : 1); ++round) {
    heat.play_round([&](Timed& timed, Contestant&, const Sample& sample) {
      if (worker == 0) timed.calls = limits.calls_for(sample.seconds / timed.calls);
    });
  }
  if (!prospect.is_duel) return;
  const int calls = std::ranges::min(results, {}, &Timed::calls).calls;
  for (Timed& timed : results) timed.calls = calls;
}

// If the GPU was throttled in any of its samples, the whole round is played again, so that the
// solutions keep the same rounds. That stops when `retakes` run out.
void play_counted_round(Heat& heat, int round, int worker, const Prospect& prospect, int& retakes) {
  std::vector<std::pair<Timed*, Sample>> taken;
  const auto is_throttled = [](const auto& one) {
    return one.second.gpu && one.second.gpu->is_throttled();
  };
  for (;; --retakes, taken.clear()) {
    heat.play_round([&](Timed& timed, Contestant& contestant, const Sample& sample) {
      taken.emplace_back(&timed, sample);
      if (sample.seconds / timed.calls >= prospect.floor_s ||
          timed.whole_checks >= most_whole_checks)
        return;
      contestant.check_whole(timed.calls);
      ++timed.whole_checks;
    });
    if (retakes == 0 || std::ranges::none_of(taken, is_throttled)) break;
    for (const auto& [timed, sample] : taken) ++timed->retaken_rounds;
  }
  for (const auto& [timed, sample] : taken) {
    timed->samples.add(sample.seconds / timed->calls, round, worker);
    if (sample.gpu) timed->gpu_samples.push_back(*sample.gpu);
  }
}

void play_together(const Task& task, const std::vector<const Solution*>& solutions,
                   WorkerPool& pool, int worker, int rounds, const Prospect& prospect,
                   std::vector<Timed>& results, const std::function<void(int)>& on_round) {
  try {
    const std::int64_t bytes_per_slot =
        task.needed_bytes() + (std::ssize(solutions) - 1) * task.output_bytes();
    if (!task.problem->distribution) require_memory(bytes_per_slot);
    BatchLimits limits = limits_for(task, solutions, pool.settings(), prospect, bytes_per_slot);
    if (worker > 0)
      limits.calls =
          std::min<std::int64_t>(limits.calls, std::ranges::max(results, {}, &Timed::calls).calls);
    Heat heat(task, solutions, pool, worker, static_cast<int>(limits.calls), prospect, results);
    warm_up(heat, worker, limits, prospect, results);
    // One round of planted values, at a secret place and not counted, shows that the code which is
    // being timed is the code that handles them.
    const Words planted =
        prospect.is_duel && worker >= duel_planted_workers ? Words{} : planted_fills(task);
    const Noise secret = derive_noise(pool.settings().seed, task.hash + " planted round");
    const std::int64_t planted_round = worker * rounds + secret.below(worker, rounds);
    int retakes = rounds;
    for (int round = worker * rounds; round < (worker + 1) * rounds; ++round) {
      if (on_round) on_round(round);
      play_counted_round(heat, round, worker, prospect, retakes);
      if (round == planted_round && !planted.empty())
        heat.play_round([](Timed&, Contestant&, const Sample&) {},
                        planted[worker % planted.size()]);
    }
    heat.finish();
  } catch (const Failure& common) {
    for (Timed& timed : results) timed.failure = timed.failure.value_or(common);
  }
}

}  // namespace

double rough_time_s(const Task& task, const Solution& solution, const Settings& settings) {
  const Cost cost = task.problem->cost(task.item);
  const double workers =
      solution.device == device::on_gpu ? 100 : settings.threads * settings.ranks;
  const double bytes_per_s = settings.cache == CacheRule::cold ? 20e9 : 100e9;
  return std::max((cost.bytes_read + cost.bytes_written) / bytes_per_s, cost.operations / 100e9) /
         workers;
}

void play_heat(const Task& task, const std::vector<const Solution*>& solutions, WorkerPool& pool,
               int worker, int rounds, const Prospect& prospect, std::vector<Timed>& results,
               const std::function<void(int)>& on_round) {
  if (!device::needs_gpu_alone(solutions[0]->environment))
    return play_together(task, solutions, pool, worker, rounds, prospect, results, on_round);
  // Only one of them can have the GPU at a time, so each plays the same rounds in its turn.
  Random order(derive_noise(pool.settings().seed, fmt::format("{} turns {}", task.hash, worker)));
  for (const std::int64_t i : order.permutation(std::ssize(solutions))) {
    Prospect own = prospect;
    if (!own.allowances_s.empty()) own.allowances_s = {prospect.allowances_s[i]};
    std::vector<Timed> alone{results[i]};
    play_together(task, {solutions[i]}, pool, worker, rounds, own, alone, [&](int round) {
      if (on_round) on_round(round);
      own.floor_s = prospect.floor_s;
    });
    results[i] = alone[0];
  }
}

std::vector<Timed> time_task(const Task& task, const std::vector<const Solution*>& solutions,
                             WorkerPool& pool, Schedule schedule, const Prospect& prospect,
                             const std::function<void(int)>& on_round) {
  std::vector<Timed> results(solutions.size());
  const auto is_running = [](const Timed& timed) { return !timed.failure; };
  for (int worker = 0; worker < schedule.workers && std::ranges::any_of(results, is_running);
       ++worker)
    play_heat(task, solutions, pool, worker, schedule.rounds, prospect, results, on_round);
  return results;
}

}  // namespace kj

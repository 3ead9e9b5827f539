#include "engine/timing/rounds.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/system/clock.hpp"
#include "base/system/hash.hpp"
#include "catalog/toolchain/gpus.hpp"
#include "engine/process/exclusive_use.hpp"

namespace kj {
namespace {

constexpr double duel_sample_s = 1.5e-3;
constexpr double light_spot_share = 1.0 / 16;
// Planted values are slow to make, so a A/B pair has its uncounted rounds in its first workers
// only.
constexpr int duel_guarded_workers = 2;
constexpr int calibration_rounds = 4;
constexpr int hand_over_samples = 3;
constexpr int most_calls_before_cut = 16;
constexpr int most_whole_checks = 1;

// One worker for each solution, on memory of their own.
class WorkerTrial {
 public:
  WorkerTrial(const Task& task, const std::vector<const Solution*>& solutions, WorkerPool& pool,
              int worker, int slots, const Prospect& prospect, std::vector<Timed>& timed)
      : worker_(worker),
        prospect_(prospect),
        timed_(timed),
        order_(derive_noise(pool.settings().seed, fmt::format("{} order {}", task.hash, worker))),
        executor_(make_executor({task, slots}, pool)),
        prepared_(solutions.size()) {
    for (const std::int64_t i : order_.permutation(std::ssize(solutions))) {
      // Worker 0 is the one that was checked.
      timed_[i].attempt([&] {
        const double start_s = now_s();
        prepared_[i] = executor_->enter(*solutions[i], worker + 1);
        charge(i, now_s() - start_s);
      });
      timed_[i].batch.calls = std::min(timed_[i].batch.calls, slots);
    }
  }

  /// Calls `record(result, prepared, sample)` after each solution's sample.
  template <class Record>
  void play_round(const Record& record, const std::string& fill) {
    play([](const Timed& timed) { return timed.batch; }, record, fill);
  }

  /// Not counted. A solution that puts work off, or does it ahead, is caught with it half done.
  void play_cut_round(const std::string& fill) {
    const std::int64_t drawn = order_.below(most_calls_before_cut);
    const auto shortened = [&](const Timed& timed) {
      Batch batch = timed.batch;
      int& length = batch.passes > 1 ? batch.passes : batch.calls;
      if (length == 1) return Batch{0};
      length = 1 + static_cast<int>(drawn % (length - 1));
      batch.is_cut = true;
      return batch;
    };
    play(shortened, [](Timed&, PreparedSolution&, const Sample&) {}, fill);
  }

  void sample_hand_overs() {
    for (std::size_t i = 0; i < timed_.size(); ++i)
      timed_[i].attempt([&] { timed_[i].calibration.see_hand_over(prepared_[i]->sample({0})); });
  }

  void finish() {
    for (std::size_t i = 0; i < timed_.size(); ++i) timed_[i].finish(prepared_[i].get());
  }

 private:
  template <class Choose, class Record>
  void play(const Choose& batch_of, const Record& record, const std::string& fill) {
    int calls = 0;
    for (const Timed& timed : timed_)
      calls = std::max(calls, timed.failure ? 0 : batch_of(timed).calls);
    if (calls == 0) return;
    const bool is_cut = std::ranges::any_of(timed_, &Batch::is_cut, batch_of);
    executor_->load(
        {fmt::format("worker {} round {}", worker_, rounds_played_++), calls, false, fill,
         prospect_.is_duel || is_cut
             ? light_spot_share
             : std::min(prospect_.sample_s.value_or(usual_sample_s) / usual_sample_s, 1.0)});
    for (const std::int64_t i : order_.permutation(std::ssize(timed_))) {
      Timed& timed = timed_[i];
      if (batch_of(timed).calls == 0) continue;
      timed.attempt([&] {
        const Sample sample = prepared_[i]->sample(batch_of(timed));
        charge(i, sample.seconds);
        timed.error_ratio = std::max(timed.error_ratio, sample.error_ratio);
        record(timed, *prepared_[i], sample);
      });
    }
  }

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
  std::unique_ptr<Executor> executor_;
  std::vector<std::unique_ptr<PreparedSolution>> prepared_;
};

// The first worker's warm-up sizes the batches. The number of rounds depends on no time that a
// solution took, so stalling cannot cut it short.
void calibrate(WorkerTrial& trial, const BatchLimits& limits, bool is_on_gpu,
               const std::string& fill, std::vector<Timed>& results) {
  const bool may_batch = limits.slots > 1 || limits.repeats;
  for (int round = 0; round < (may_batch ? calibration_rounds : 1); ++round) {
    trial.play_round(
        [&](Timed& timed, PreparedSolution&, const Sample& sample) {
          timed.calibration.see(sample, timed.batch);
          timed.batch = timed.calibration.fresh_batch(limits);
        },
        fill);
    // Once the solution's threads exist, since they are woken and stopped too.
    for (int i = 0; round == 0 && may_batch && !is_on_gpu && i < hand_over_samples; ++i)
      trial.sample_hand_overs();
  }
  for (Timed& timed : results) timed.batch = timed.calibration.batch(limits);
}

void equalise_batches(std::vector<Timed>& results) {
  const Batch least =
      std::ranges::min(results, {}, [](const Timed& one) { return one.batch.total(); }).batch;
  for (Timed& timed : results) {
    if (timed.batch.total() <= 2 * least.total()) timed.batch = least;
  }
}

void count_sample(Timed& timed, const Sample& sample, const Task& task, int round, int worker) {
  const int calls = timed.batch.total();
  double call_s = sample.seconds / calls;
  const Cost cost = task.problem->cost(task.item);
  if (timed.batch.calls == 1 && timed.batch.passes > 1 &&
      !timed.calibration.is_believable(call_s, cost.bytes_read + cost.bytes_written)) {
    call_s = timed.calibration.fresh_s();
    ++timed.replaced_samples;
  }
  timed.samples.add(call_s, round, worker);
  timed.unhindered_s = std::max(timed.unhindered_s, call_s - sample.waited_s / calls);
  timed.waiting_shares.push_back(sample.waited_s / sample.seconds);
  if (sample.gpu) timed.gpu_samples.push_back(*sample.gpu);
}

// If the GPU was throttled in any of its samples, the whole round is played again, so that the
// solutions keep the same rounds. That stops when `retakes` run out.
void play_counted_round(WorkerTrial& trial, const Task& task, int round, int worker,
                        const Prospect& prospect, int& retakes) {
  std::vector<std::pair<Timed*, Sample>> taken;
  const auto is_throttled = [](const auto& one) {
    return one.second.gpu && one.second.gpu->is_throttled();
  };
  for (;; --retakes, taken.clear()) {
    trial.play_round(
        [&](Timed& timed, PreparedSolution& prepared, const Sample& sample) {
          taken.emplace_back(&timed, sample);
          if (sample.seconds / timed.batch.total() >= prospect.floor_s ||
              timed.whole_checks >= most_whole_checks)
            return;
          prepared.check_whole(timed.batch.calls);
          ++timed.whole_checks;
        },
        timed_fill(task));
    if (retakes == 0 || std::ranges::none_of(taken, is_throttled)) break;
    for (const auto& [timed, sample] : taken) ++timed->retaken_rounds;
  }
  for (const auto& [timed, sample] : taken) count_sample(*timed, sample, task, round, worker);
}

// Beside the counted rounds come others, at secret places, which show that the code that is being
// timed handles planted values, and does each call's work in that call.
void play_rounds(WorkerTrial& trial, const Task& task, Noise secret, int worker, int rounds,
                 const Prospect& prospect, const std::function<void(int)>& on_round) {
  const bool is_guarded = !prospect.is_duel || worker < duel_guarded_workers;
  const Words planted = planted_fills(task);
  int retakes = rounds;
  for (int i = 0; i < rounds; ++i) {
    const int round = worker * rounds + i;
    if (on_round) on_round(round);
    if (is_guarded && i == secret.below(2 * static_cast<std::int64_t>(worker), rounds))
      trial.play_cut_round(timed_fill(task));
    play_counted_round(trial, task, round, worker, prospect, retakes);
    if (is_guarded && i == secret.below(2 * static_cast<std::int64_t>(worker) + 1, rounds) &&
        !planted.empty())
      trial.play_round([](Timed&, PreparedSolution&, const Sample&) {},
                       planted[worker % planted.size()]);
  }
  if (is_guarded) trial.play_cut_round(timed_fill(task));
}

void play_together(const Task& task, const std::vector<const Solution*>& solutions,
                   WorkerPool& pool, int worker, int rounds, const Prospect& prospect,
                   std::vector<Timed>& results, const std::function<void(int)>& on_round) {
  try {
    if (!task.problem->distribution)
      require_memory(task.needed_bytes() + (std::ssize(solutions) - 1) * task.output_bytes());
    const BatchLimits limits =
        batch_limits(task, solutions, pool.settings(),
                     prospect.is_duel ? duel_sample_s : prospect.sample_s, prospect.rough_s);
    int slots = worker == 0 ? limits.slots : 1;
    for (const Timed& timed : results)
      slots = std::max(slots, std::min(timed.batch.calls, limits.slots));
    WorkerTrial trial(task, solutions, pool, worker, slots, prospect, results);
    if (worker == 0) {
      calibrate(trial, limits, solutions[0]->device == device::on_gpu, timed_fill(task), results);
      if (prospect.is_duel) equalise_batches(results);
    } else {
      trial.play_round([](Timed&, PreparedSolution&, const Sample&) {}, timed_fill(task));
    }
    play_rounds(trial, task, derive_noise(pool.settings().seed, task.hash + " uncounted rounds"),
                worker, rounds, prospect, on_round);
    trial.finish();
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

bool is_drowned_out(const Timed& timed) {
  constexpr double most_slowdown = 6;
  return !timed.samples.values.empty() &&
         median(timed.samples.values) > most_slowdown * timed.unhindered_s;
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

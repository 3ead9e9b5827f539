#include "timing/rounds.hpp"

#include <fmt/format.h>

#include <algorithm>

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
constexpr int calibration_rounds = 4;
constexpr int most_whole_checks = 1;

int calls_to_fill_a_sample(double call_s, std::int64_t most, const Prospect& prospect) {
  const double sample_s = prospect.is_duel ? duel_sample_s : prospect.sample_s;
  return static_cast<int>(std::clamp<double>(sample_s / std::max(call_s, least_call_s), 1,
                                             static_cast<double>(std::max<std::int64_t>(most, 1))));
}

// Enough for the fastest solution. A warm batch must stay in the cache.
int slots_for(const Task& task, CacheRule cache, const Prospect& prospect,
              std::int64_t bytes_per_slot) {
  const std::int64_t room =
      cache == CacheRule::cold ? cold_batch_bytes : last_level_cache_bytes() / 4;
  const std::int64_t tensors = std::ssize(task.item.inputs) + std::ssize(task.outputs);
  return calls_to_fill_a_sample(prospect.rough_s,
                                std::min({room / (task.input_bytes() + task.output_bytes() + 1),
                                          most_batch_tensors / (tensors + 1),
                                          available_memory_bytes() / 4 / (bytes_per_slot + 1)}),
                                prospect);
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

  /// Calls `record(result, contestant, seconds per call)` after each solution's sample.
  template <class Record>
  void play_round(const Record& record, const std::string& fill = "") {
    int calls = 0;
    for (const Timed& timed : timed_) calls = std::max(calls, timed.failure ? 0 : timed.calls);
    if (calls == 0) return;
    arena_->load(
        {fmt::format("worker {} round {}", worker_, rounds_played_++), calls, false, fill,
         prospect_.is_duel ? duel_spot_share : std::min(prospect_.sample_s / usual_sample_s, 1.0)});
    for (const std::int64_t i : order_.permutation(std::ssize(timed_))) {
      Timed& timed = timed_[i];
      timed.attempt([&] {
        const Sample sample = contestants_[i]->sample(timed.calls);
        charge(i, sample.seconds);
        timed.error_ratio = std::max(timed.error_ratio, sample.error_ratio);
        record(timed, *contestants_[i], sample.seconds / timed.calls);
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
void warm_up(Heat& heat, int worker, int slots, const Prospect& prospect,
             std::vector<Timed>& results) {
  for (int round = 0; round < (worker == 0 && slots > 1 ? calibration_rounds : 1); ++round) {
    heat.play_round([&](Timed& timed, Contestant&, double call_s) {
      if (worker == 0) timed.calls = calls_to_fill_a_sample(call_s, slots, prospect);
    });
  }
  if (!prospect.is_duel) return;
  const int calls = std::ranges::min(results, {}, &Timed::calls).calls;
  for (Timed& timed : results) timed.calls = calls;
}

}  // namespace

void play_heat(const Task& task, const std::vector<const Solution*>& solutions, WorkerPool& pool,
               int worker, int rounds, const Prospect& prospect, std::vector<Timed>& results,
               const std::function<void(int)>& on_round) {
  try {
    const std::int64_t bytes_per_slot =
        task.needed_bytes() + (std::ssize(solutions) - 1) * task.output_bytes();
    if (!task.problem->distribution) require_memory(bytes_per_slot);
    int slots = slots_for(task, pool.settings().cache, prospect, bytes_per_slot);
    if (worker > 0) slots = std::min(slots, std::ranges::max(results, {}, &Timed::calls).calls);
    Heat heat(task, solutions, pool, worker, slots, prospect, results);
    warm_up(heat, worker, slots, prospect, results);
    // One round of planted values, at a secret place and not counted, shows that the code which is
    // being timed is the code that handles them.
    const Words planted =
        prospect.is_duel && worker >= duel_planted_workers ? Words{} : planted_fills(task);
    const Noise secret = derive_noise(pool.settings().seed, task.hash + " planted round");
    const std::int64_t planted_round = worker * rounds + secret.below(worker, rounds);
    for (int round = worker * rounds; round < (worker + 1) * rounds; ++round) {
      if (on_round) on_round(round);
      heat.play_round([&](Timed& timed, Contestant& contestant, double call_s) {
        timed.samples.add(call_s, round, worker);
        if (call_s >= prospect.floor_s || timed.whole_checks >= most_whole_checks) return;
        contestant.check_whole(timed.calls);
        ++timed.whole_checks;
      });
      if (round == planted_round && !planted.empty())
        heat.play_round([](Timed&, Contestant&, double) {}, planted[worker % planted.size()]);
    }
    heat.finish();
  } catch (const Failure& common) {
    for (Timed& timed : results) timed.failure = timed.failure.value_or(common);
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

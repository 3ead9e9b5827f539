#include "engine/timing/worker_trial.hpp"

#include <fmt/format.h>

#include "base/system/clock.hpp"
#include "base/system/hash.hpp"

namespace kj {
namespace {

constexpr double cut_round_spot_share = 1.0 / 16;
constexpr int calibration_rounds = 4;
constexpr int hand_over_samples = 3;
constexpr int most_calls_before_cut = 16;
constexpr int most_whole_checks = 1;
constexpr int most_drowned_retakes = 4;

class WorkerTrial {
 public:
  WorkerTrial(const TrialPlan& plan, std::span<Timed> timed, WorkerPool& pool, int slots)
      : plan_(plan),
        timed_(timed),
        seed_(pool.settings().seed),
        order_(derive_noise(seed_, fmt::format("{} order {}", plan.task.hash, plan.worker))),
        executor_(plan.backend.open({plan.task, slots}, pool)),
        prepared_(timed.size()) {
    for (const std::int64_t i : order_.permutation(std::ssize(timed))) {
      timed[i].attempt([&] {
        const double start_s = now_s();
        // The pool's worker 0 is the one that was checked.
        prepared_[i] = executor_->enter(*timed[i].solution, plan.worker + 1);
        charge(timed[i], now_s() - start_s);
      });
      timed[i].batch.calls = std::min(timed[i].batch.calls, slots);
    }
  }

  void warm_up() { play_uncounted_round(plan_.task.timed_fill()); }

  // A warm-up that sizes the batches. The number of rounds depends on no time that a solution took,
  // so stalling cannot cut it short.
  void calibrate(const BatchLimits& limits, bool samples_hand_over) {
    const bool may_batch = limits.slots > 1 || limits.repeats;
    for (int round = 0; round < (may_batch ? calibration_rounds : 1); ++round) {
      play(plan_.task.timed_fill(), &Timed::batch,
           [&](Timed& timed, PreparedSolution&, const Sample& sample) {
             timed.calibration.see(sample, timed.batch);
             timed.batch = timed.calibration.fresh_batch(limits);
           });
      // Once the solution's threads exist, since they are woken and stopped too.
      if (round == 0 && may_batch && samples_hand_over) sample_hand_overs();
    }
    for (Timed& timed : timed_) timed.batch = timed.calibration.batch(limits);
    if (plan_.sampling.equalises_batches) equalise_batches();
  }

  // Beside the counted rounds come others, at secret places, which show that the code that is being
  // timed handles planted values, and does each call's work in that call.
  void play_rounds() {
    const Noise secret = derive_noise(seed_, plan_.task.hash + " uncounted rounds");
    const std::int64_t worker = plan_.worker;
    const int rounds = plan_.sampling.rounds;
    const bool is_guarded = worker < plan_.sampling.guarded_workers;
    const Words planted = plan_.task.planted_fills();
    for (int i = 0; i < rounds; ++i) {
      const int round = plan_.worker * rounds + i;
      const double floor_s = plan_.begin_round(round);
      if (is_guarded && i == secret.below(2 * worker, rounds)) play_cut_round();
      play_counted_round(round, floor_s);
      if (is_guarded && i == secret.below(2 * worker + 1, rounds) && !planted.empty())
        play_uncounted_round(planted[worker % planted.size()]);
    }
    if (is_guarded) play_cut_round();
  }

  void finish() {
    for (std::size_t i = 0; i < timed_.size(); ++i) timed_[i].finish(prepared_[i].get());
  }

 private:
  using Record = std::function<void(Timed&, PreparedSolution&, const Sample&)>;

  // One round: the same content for all, in a random order.
  void play(const std::string& fill, const std::function<Batch(const Timed&)>& batch_of,
            const Record& record = {}) {
    int calls = 0;
    for (const Timed& timed : timed_)
      calls = std::max(calls, timed.failure ? 0 : batch_of(timed).calls);
    if (calls == 0) return;
    const Sampling& sampling = plan_.sampling;
    const double spot_share =
        std::ranges::any_of(timed_, &Batch::is_cut, batch_of)
            ? cut_round_spot_share
            : sampling.spot_share.value_or(
                  std::min(sampling.sample_s.value_or(usual_sample_s) / usual_sample_s, 1.0));
    executor_->load({fmt::format("worker {} round {}", plan_.worker, rounds_played_++), calls,
                     false, fill, spot_share});
    for (const std::int64_t i : order_.permutation(std::ssize(timed_))) {
      Timed& timed = timed_[i];
      if (batch_of(timed).calls == 0) continue;
      timed.attempt([&] {
        const Sample sample = prepared_[i]->sample(batch_of(timed));
        charge(timed, sample.seconds);
        timed.error_ratio = std::max(timed.error_ratio, sample.error_ratio);
        if (record) record(timed, *prepared_[i], sample);
      });
    }
  }

  void play_uncounted_round(const std::string& fill) { play(fill, &Timed::batch); }

  // Not counted. A solution that puts work off, or does it ahead, is caught with it half done.
  void play_cut_round() {
    const std::int64_t drawn = order_.below(most_calls_before_cut);
    play(plan_.task.timed_fill(), [&](const Timed& timed) {
      Batch batch = timed.batch;
      int& length = batch.passes > 1 ? batch.passes : batch.calls;
      if (length == 1) return Batch{0};
      length = 1 + static_cast<int>(drawn % (length - 1));
      batch.is_cut = true;
      return batch;
    });
  }

  // If the device was throttled in any of its samples, the whole round is played again, so that the
  // solutions keep the same rounds. A sample that other programs drowned out is taken again alone.
  // Either stops when its retakes run out.
  void play_counted_round(int round, double floor_s) {
    std::map<const Timed*, Sample> taken;
    const auto is_throttled = [](const auto& one) {
      return one.second.gpu && one.second.gpu->is_throttled();
    };
    const auto is_retaken = [&](const auto& one) {
      return one.second.is_drowned_out() && drowned_[one.first]++ < most_drowned_retakes;
    };
    for (;;) {
      play(
          plan_.task.timed_fill(),
          [&](const Timed& timed) { return taken.contains(&timed) ? Batch{0} : timed.batch; },
          [&](Timed& timed, PreparedSolution& prepared, const Sample& sample) {
            taken.emplace(&timed, sample);
            if (sample.seconds / timed.batch.total() >= floor_s ||
                timed.whole_checks >= most_whole_checks)
              return;
            prepared.check_whole(timed.batch.calls);
            ++timed.whole_checks;
          });
      if (retakes_ > 0 && std::ranges::any_of(taken, is_throttled)) {
        --retakes_;
        for (Timed& timed : timed_) timed.retaken_rounds += static_cast<int>(taken.erase(&timed));
      } else if (std::erase_if(taken, is_retaken) == 0) {
        break;
      }
    }
    for (Timed& timed : timed_) {
      if (taken.contains(&timed)) count(timed, taken.at(&timed), round);
    }
  }

  void count(Timed& timed, const Sample& sample, int round) const {
    const int calls = timed.batch.total();
    double call_s = sample.seconds / calls;
    const Cost cost = plan_.task.problem->cost(plan_.task.item);
    if (timed.batch.calls == 1 && timed.batch.passes > 1 &&
        !timed.calibration.is_believable(call_s, cost.bytes_read + cost.bytes_written)) {
      call_s = timed.calibration.fresh_s();
      ++timed.replaced_samples;
    }
    timed.samples.add(call_s, round, plan_.worker);
    timed.counted.push_back(sample);
    timed.unhindered_s.push_back(call_s - sample.waited_s / calls);
  }

  void sample_hand_overs() {
    for (std::size_t turn = 0; turn < hand_over_samples * timed_.size(); ++turn) {
      const std::size_t i = turn % timed_.size();
      timed_[i].attempt([&] { timed_[i].calibration.see_hand_over(prepared_[i]->sample({0})); });
    }
  }

  void equalise_batches() {
    const Batch least =
        std::ranges::min(timed_, {}, [](const Timed& one) { return one.batch.total(); }).batch;
    for (Timed& timed : timed_) {
      if (timed.batch.total() <= 2 * least.total()) timed.batch = least;
    }
  }

  void charge(Timed& timed, double seconds) const {
    timed.spent_s += seconds;
    const auto& allowances_s = plan_.stopping.allowances_s;
    if (allowances_s.contains(timed.solution) && timed.spent_s > allowances_s.at(timed.solution))
      throw Failure{Verdict::timeout, "it used up its time budget (see --budget)"};
  }

  const TrialPlan& plan_;
  std::span<Timed> timed_;
  std::uint64_t seed_;
  Random order_;
  std::unique_ptr<Executor> executor_;
  std::vector<std::unique_ptr<PreparedSolution>> prepared_;
  int rounds_played_ = 0;
  int retakes_ = plan_.sampling.rounds;
  std::map<const Timed*, int> drowned_;
};

}  // namespace

void play_trial(const TrialPlan& plan, std::span<Timed> timed, WorkerPool& pool) {
  Solutions solutions(timed.size());
  std::ranges::transform(timed, solutions.begin(), &Timed::solution);
  try {
    plan.backend.require_room(plan.task.needed_bytes() +
                              (std::ssize(timed) - 1) * plan.task.output_bytes());
    const BatchRules rules = plan.backend.batch_rules(solutions, pool.settings());
    const BatchLimits limits =
        batch_limits(plan.task, std::ssize(timed), rules, plan.sampling.sample_s, plan.rough_s);
    int slots = plan.worker == 0 ? limits.slots : 1;
    for (const Timed& one : timed) slots = std::max(slots, std::min(one.batch.calls, limits.slots));
    WorkerTrial trial(plan, timed, pool, slots);
    plan.worker == 0 ? trial.calibrate(limits, rules.includes_hand_over) : trial.warm_up();
    trial.play_rounds();
    trial.finish();
  } catch (const Failure& common) {
    for (Timed& one : timed) one.failure = one.failure.value_or(common);
  }
}

}  // namespace kj

#include "engine/timing/batches.hpp"

#include <algorithm>

#include "base/system/machine.hpp"

namespace kj {
namespace {

constexpr double least_call_s = 500e-9;
constexpr std::int64_t most_batch_tensors = 1 << 15;
constexpr int most_calls = 1 << 20;
constexpr double hand_overs_in_sample = 10;

int count_in(double seconds, double each_s, std::int64_t most) {
  return static_cast<int>(std::clamp<double>(seconds / each_s, 1,
                                             static_cast<double>(std::max<std::int64_t>(most, 1))));
}

}  // namespace

BatchLimits batch_limits(const Task& task, std::int64_t solutions, const BatchRules& rules,
                         std::optional<double> sample_s, double rough_s) {
  const double seconds = std::max(sample_s.value_or(rules.sample_s), rules.least_sample_s);
  const std::int64_t host_bytes = task.needed_bytes() + (solutions - 1) * task.output_bytes();
  const std::int64_t slots =
      std::min({rules.most_calls, rules.most_bytes / (task.input_bytes() + task.output_bytes() + 1),
                most_batch_tensors / (std::ssize(task.item.inputs) + std::ssize(task.outputs) + 1),
                available_memory_bytes() / 4 / (host_bytes + 1)});
  return {seconds, count_in(seconds, std::max(rough_s, least_call_s), slots),
          rules.repeats && task.in_place.empty(), task.in_place.empty()};
}

void Calibration::see_hand_over(const Sample& empty) {
  const double seconds = empty.seconds - std::min(empty.waited_s, empty.seconds);
  hand_over_s_ = std::min(hand_over_s_.value_or(seconds), seconds);
}

void Calibration::see(const Sample& sample, Batch batch) {
  // The wait is an estimate, so the difference may be far too small.
  constexpr double least_share = 1.0 / 16;
  const double net_s = std::max(sample.seconds - sample.waited_s - hand_over_s_.value_or(0),
                                least_share * sample.seconds);
  fresh_s_ = std::min(fresh_s_, sample.seconds / batch.total());
  net_s_ = std::min(net_s_, net_s / batch.total());
}

double Calibration::wanted_s(const BatchLimits& limits) const {
  return std::max(limits.seconds, hand_overs_in_sample * hand_over_s_.value_or(0));
}

Batch Calibration::fresh_batch(const BatchLimits& limits) const {
  return {count_in(wanted_s(limits), net_s_, limits.slots)};
}

Batch Calibration::batch(const BatchLimits& limits) const {
  if (limits.repeats) return {1, count_in(wanted_s(limits), net_s_, most_calls)};
  Batch batch = fresh_batch(limits);
  // Only calls of some nanoseconds are so quick that all the slots together would not do.
  const double hand_over_s = hand_over_s_.value_or(0);
  if (limits.may_revisit && batch.calls == limits.slots && batch.calls * net_s_ < 2 * hand_over_s)
    batch.passes = count_in(hand_overs_in_sample * hand_over_s, batch.calls * net_s_,
                            most_calls / batch.calls);
  return batch;
}

bool Calibration::is_believable(double repeated_s, double bytes) const {
  // At best it saves half of its time, since the CPU also learns the branches, and on top of that
  // all the traffic, at the rate of main memory.
  constexpr double slow_bytes_per_s = 10e9;
  return repeated_s >= net_s_ / 2 - bytes / slow_bytes_per_s;
}

}  // namespace kj

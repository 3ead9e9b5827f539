#include "engine/timing/batches.hpp"

#include <algorithm>

#include "base/system/machine.hpp"
#include "catalog/toolchain/gpus.hpp"

namespace kj {
namespace {

constexpr double least_call_s = 500e-9;
constexpr double least_sample_s = 300e-6;
// Repeats need no new content, and in a shorter sample the first, cooler calls would show.
constexpr double repeating_sample_s = 12e-3;
constexpr std::int64_t most_batch_tensors = 1 << 15;
constexpr std::int64_t cold_batch_bytes = 256 << 20;
// A GPU's events leave the hand-over out, and every byte of a sample must first be made and sent.
constexpr double usual_gpu_sample_s = 1e-3;
// While the GPU is held, all their launches must fit in the driver's queue, of about a thousand.
constexpr std::int64_t most_gpu_calls = 64;
constexpr int most_calls = 1 << 20;
constexpr double hand_overs_in_sample = 10;

int count_in(double seconds, double each_s, std::int64_t most) {
  return static_cast<int>(std::clamp<double>(seconds / each_s, 1,
                                             static_cast<double>(std::max<std::int64_t>(most, 1))));
}

}  // namespace

BatchLimits batch_limits(const Task& task, const std::vector<const Solution*>& solutions,
                         const Settings& settings, std::optional<double> sample_s, double rough_s) {
  const bool is_cold = settings.cache == CacheRule::cold;
  const bool is_on_gpu = solutions[0]->device == device::on_gpu;
  // A warm batch must stay in the cache.
  std::int64_t bytes = is_cold ? cold_batch_bytes : last_level_cache_bytes() / 4;
  if (is_on_gpu) {
    const GpuInfo& gpu = device::gpus().found.at(solutions[0]->gpu);
    bytes = is_cold ? gpu.memory_bytes / 2 / std::ssize(solutions) : gpu.cache_bytes / 4;
  }
  const bool repeats = !is_cold && !is_on_gpu && !settings.sandbox;
  // A stranger's samples must be long beside what the judge's own clock cannot vouch for.
  const double usual_s = repeats                          ? repeating_sample_s
                         : is_on_gpu && !settings.sandbox ? usual_gpu_sample_s
                                                          : usual_sample_s;
  const double seconds = std::max(sample_s.value_or(usual_s), is_on_gpu ? 0 : least_sample_s);
  const std::int64_t host_bytes =
      task.needed_bytes() + (std::ssize(solutions) - 1) * task.output_bytes();
  const std::int64_t slots =
      std::min({is_on_gpu ? most_gpu_calls : most_batch_tensors,
                bytes / (task.input_bytes() + task.output_bytes() + 1),
                most_batch_tensors / (std::ssize(task.item.inputs) + std::ssize(task.outputs) + 1),
                available_memory_bytes() / 4 / (host_bytes + 1)});
  return {seconds, count_in(seconds, std::max(rough_s, least_call_s), slots), repeats};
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
  if (batch.calls == limits.slots && batch.calls * net_s_ < 2 * hand_over_s)
    batch.passes = count_in(hand_overs_in_sample * hand_over_s, batch.calls * net_s_,
                            most_calls / batch.calls);
  return batch;
}

bool Calibration::is_believable(double repeated_s, double bytes) const {
  // At best it saves all the traffic, at the rate of main memory, and half of the rest, since the
  // CPU also learns the branches.
  constexpr double slow_bytes_per_s = 10e9;
  return repeated_s >= net_s_ / 2 - bytes / slow_bytes_per_s;
}

}  // namespace kj

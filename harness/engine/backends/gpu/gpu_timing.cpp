#include "engine/backends/gpu/gpu_timing.hpp"

#include <fmt/format.h>

#include <set>

#include "base/system/text.hpp"

namespace kj::device {

void add_gpu_timing(Result& result, std::span<const GpuSample> samples, int retaken_rounds) {
  Timing& time = *result.time;
  GpuTiming& gpu = time.gpu.emplace(GpuTiming{.retaken_rounds = retaken_rounds});
  std::vector<double> hosts_s, allowances_s;
  std::set<std::string> throttles;
  for (const GpuSample& sample : samples) {
    hosts_s.push_back(sample.host_s / time.calls_per_sample);
    allowances_s.push_back(sample.allowance_s / time.calls_per_sample);
    gpu.replaced_samples += sample.is_replaced ? 1 : 0;
    gpu.unheld_samples += sample.outlasted_hold ? 1 : 0;
    if (!sample.clocks) continue;
    gpu.sm_mhz.push_back(sample.clocks->sm_mhz);
    gpu.memory_mhz.push_back(sample.clocks->memory_mhz);
    if (!sample.is_throttled()) continue;
    ++gpu.throttled_samples;
    throttles.insert(sample.clocks->throttled_by);
  }
  gpu.host_s = median(hosts_s);
  gpu.allowance_s = median(allowances_s);
  if (gpu.sm_mhz.size() < samples.size()) gpu.sm_mhz = gpu.memory_mhz = {};

  const auto is_most = [&](int count) { return 2 * count >= std::ssize(samples); };
  time.clock = is_most(gpu.replaced_samples) ? Clock::judge_less_allowance : Clock::cuda_events;
  Words& notes = result.notes;
  if (gpu.replaced_samples > 0) {
    notes.push_back(
        fmt::format("in {} samples the events claimed much less than the judge saw, so the time is "
                    "the judge's, "
                    "less an allowance",
                    is_most(gpu.replaced_samples) ? "most" : "a few"));
  }
  if (is_most(gpu.unheld_samples)) {
    notes.emplace_back(
        "its calls outlasted the hold on the GPU, so the time may include gaps between launches");
  }
  if (!throttles.empty()) {
    notes.push_back(fmt::format("timed while the GPU was throttled ({})",
                                join({throttles.begin(), throttles.end()}, ", ")));
  }
  if (gpu.sm_mhz.empty()) notes.emplace_back("NVML gave no clocks, so throttling would go unseen");
}

}  // namespace kj::device

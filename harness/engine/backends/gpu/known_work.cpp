#include "engine/backends/gpu/known_work.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "catalog/toolchain/gpus.hpp"
#include "engine/backends/gpu/ceilings.hpp"
#include "engine/timing/probes.hpp"

namespace kj::device {
namespace {

// Two events round one launch are a few microseconds apart. A wait for the host is longer.
constexpr double longest_empty_s = 10e-6;
constexpr double spin_tolerance = 0.02;
// A good copy reaches 80 to 95% of what the memory's clock and width allow, and none reaches more.
constexpr double least_copy_share = 0.7;

Finding judge_empty(double empty_s) {
  const bool is_off = empty_s > longest_empty_s;
  return {
      "empty kernel",
      seconds_text(empty_s) + (is_off ? fmt::format(": off, {} more than the {} that it may take",
                                                    seconds_text(empty_s - longest_empty_s),
                                                    seconds_text(longest_empty_s))
                                      : ""),
      is_off};
}

Finding judge_spin(const ClockReadings& readings) {
  const double error = (readings.spin_s - readings.empty_s) / known_length_s - 1;
  const bool is_off = std::abs(error) > spin_tolerance || readings.is_spin_replaced;
  return {
      "known kernel",
      fmt::format("{} for {} of spinning: {}{:+.1f}% without the empty kernel's time{}",
                  seconds_text(readings.spin_s), seconds_text(known_length_s),
                  is_off ? "off, " : "", 100 * error,
                  readings.is_spin_replaced ? "; the judge saw much more than the events did" : ""),
      is_off};
}

Finding judge_copy(double measured, double stated) {
  const std::string rate = fmt::format("{:.0f} GB/s", measured / 1e9);
  if (stated == 0) return {"copy", rate + "; the device states no bandwidth"};
  const double share = measured / stated;
  const bool is_off = share < least_copy_share || share > 1;
  return {
      "copy",
      fmt::format(
          "{}, {:.0f}% of the stated {:.0f} GB/s{}", rate, 100 * share, stated / 1e9,
          is_off ? fmt::format(": off, it should be {:.0f} to 100%", 100 * least_copy_share) : ""),
      is_off};
}

Finding judge_clocks(const std::optional<Clocks>& clocks) {
  if (!clocks) return {"clocks", "NVML gives none, so throttling would go unseen", true};
  const bool is_throttled = !clocks->throttled_by.empty();
  return {"clocks",
          fmt::format("{} MHz, memory {} MHz{}", clocks->sm_mhz, clocks->memory_mhz,
                      is_throttled ? ": throttled (" + clocks->throttled_by + ")" : ""),
          is_throttled};
}

}  // namespace

ClockReadings read_known_work(const BuildOptions& options, const Settings& settings,
                              const Ceilings& ceilings) {
  const auto spin_for = [&](double length_s) {
    const Probe one_call{"spin", std::llround(1e9 * length_s), 1};
    return time_probe(one_call, gpu_prober(options, settings), 1, settings, 2, 10);
  };
  const ProbeTime empty = spin_for(0);
  const ProbeTime spin = spin_for(known_length_s);
  const auto replaced = std::ranges::count_if(
      spin.counted, [](const Sample& sample) { return sample.gpu->is_replaced; });
  return {empty.median_s,
          spin.median_s,
          2 * replaced >= std::ssize(spin.counted),
          ceilings.copy_bytes_per_s,
          gpus().found.at(options.cuda.gpu.value_or(0)).stated_bytes_per_s,
          spin.counted.back().gpu->clocks};
}

std::vector<Finding> judge_clock(const ClockReadings& readings) {
  return {judge_empty(readings.empty_s), judge_spin(readings),
          judge_copy(readings.copy_bytes_per_s, readings.stated_bytes_per_s),
          judge_clocks(readings.clocks)};
}

}  // namespace kj::device

#include "report/analysis/drift.hpp"

#include <algorithm>

namespace kj {
namespace {

double ceiling_control(const Report& report, const Result& result) {
  const auto found = std::ranges::find_if(report.machine.ceilings, [&](const Ceilings& ceilings) {
    return ceilings.device == result.device &&
           (result.device != Device::cpu || ceilings.threads == result.threads * result.ranks);
  });
  if (found == report.machine.ceilings.end()) return 0;
  // A kernel that is far from the memory's limit follows the speed of the cores.
  const bool waits_for_memory = result.floor && result.floor->bound == Limiter::memory &&
                                result.floor->seconds > 0.3 * result.time->seconds.median;
  const double rate = waits_for_memory ? found->read_bytes_per_s : found->float32_operations_per_s;
  return rate > 0 ? 1 / rate : 0;
}

}  // namespace

Controls controls_of(const Report& report, const Result& result) {
  Controls controls{.floor = result.floor ? result.floor->seconds : 0,
                    .ceiling = ceiling_control(report, result)};
  const std::string baseline = result.speedup ? result.speedup->over : std::string(baseline_name);
  if (baseline == result.solution) return controls;
  const auto own = std::ranges::find_if(report.results, [&](const Result& other) {
    return other.time && other.case_name == result.case_name && other.solution == baseline &&
           other.problem == result.problem && other.threads == result.threads &&
           other.ranks == result.ranks;
  });
  if (own != report.results.end()) {
    controls.baseline = own->time->seconds.median;
    controls.baseline_hash = own->solution_hash;
  } else if (result.speedup) {
    controls.baseline = result.speedup->over_s;
    controls.baseline_hash = result.speedup->over_hash;
  }
  return controls;
}

std::string model_of(const Report& report, const Result& result) {
  return result.device == Device::cuda && !report.machine.gpus.empty() ? report.machine.gpus[0].name
                                                                       : report.machine.cpu;
}

}  // namespace kj

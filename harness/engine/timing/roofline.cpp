#include "engine/timing/roofline.hpp"

#include <algorithm>
#include <bit>

#include "base/system/machine.hpp"
#include "catalog/toolchain/gpus.hpp"
#include "engine/timing/probes.hpp"

namespace kj {
namespace {

// A kernel takes a few microseconds to start and to drain, however little it does.
constexpr double launch_bound_s = 10e-6;

double median_s(const Timed& timed) { return median(timed.samples.values); }

std::int64_t footprint_for(std::int64_t case_bytes, const Settings& settings) {
  const std::int64_t large =
      std::max(128, 16 * static_cast<int>(settings.used_cpus().size())) * std::int64_t{1 << 20};
  const std::int64_t bytes =
      settings.cache == CacheRule::cold
          ? large
          : std::clamp<std::int64_t>(case_bytes,
                                     std::int64_t{8192} * std::min(settings.threads, 1024),
                                     std::max(large, 2 * last_level_cache_bytes()));
  return std::bit_floor(static_cast<std::uint64_t>(
      std::min(bytes, std::max<std::int64_t>(available_memory_bytes() / 8, 1 << 20))));
}

}  // namespace

Floor floor_of(const Cost& cost, DType dtype, const Ceilings& ceilings) {
  // As many bytes as can be paired move at the rate of a copy. The rest are reads, or else writes,
  // which no machine does faster than its better rate.
  const double paired = 2 * std::min(cost.bytes_read, cost.bytes_written);
  const double bytes = cost.bytes_read + cost.bytes_written;
  const double rest_rate = cost.bytes_read > cost.bytes_written
                               ? ceilings.read_bytes_per_s
                               : std::max(ceilings.read_bytes_per_s, ceilings.copy_bytes_per_s);
  const double memory_s = paired / ceilings.copy_bytes_per_s + (bytes - paired) / rest_rate;
  const bool is_double = dtype == DType::float64 || dtype == DType::complex128;
  const double compute_s = cost.operations / (is_double ? ceilings.float64_operations_per_s
                                                        : ceilings.float32_operations_per_s);
  const double seconds = std::max(memory_s, compute_s);
  const bool is_launch_bound = ceilings.device == device::on_gpu && seconds < launch_bound_s;
  return {seconds,
          is_launch_bound         ? "launch"
          : memory_s >= compute_s ? "memory"
                                  : "compute",
          bytes, cost.operations};
}

Ceilings ceilings_for(std::int64_t case_bytes, const Settings& settings,
                      std::vector<Ceilings>& known) {
  Ceilings ceilings{.threads = settings.threads,
                    .cache = to_string(settings.cache),
                    .winners = std::vector<ProbeWinner>(ceiling_kinds.size())};
  const std::int64_t footprint_bytes = footprint_for(case_bytes, settings);
  for (const Ceilings& other : known) {
    if (other.device != ceilings.device || other.threads != ceilings.threads || other.ranks > 0)
      continue;
    if (other.footprint_bytes == footprint_bytes || settings.cache == CacheRule::cold) return other;
    ceilings = other;  // Its rates of arithmetic hold at any size.
  }
  ceilings.footprint_bytes = footprint_bytes;
  ceilings.read_bytes_per_s = ceilings.copy_bytes_per_s = 0;
  for (std::size_t i = 0; i < ceiling_kinds.size(); ++i) {
    const CeilingKind& kind = ceiling_kinds[i];
    if (ceilings.*kind.rate > 0) continue;
    const Probe probe = cpu_probe(kind.kernel, footprint_bytes, settings);
    const std::vector<Timed> results = time_probe(probe, cpu_prober(), kind.variants, settings);
    const auto best = std::ranges::min_element(results, {}, median_s);
    ceilings.*kind.rate = probe.work() / median_s(*best);
    ceilings.winners[i] = {static_cast<int>(best - results.begin()), best->batch};
  }
  return known.emplace_back(ceilings);
}

double probe_rate(const Solution& probe, const std::string& kernel, std::int64_t amount,
                  int variants, const Settings& settings) {
  const double rough_s =
      kernel == "read" || kernel == "copy" ? static_cast<double>(amount) / 2e12 : 200e-6;
  const std::vector<Timed> results =
      time_probe({kernel, amount, rough_s}, probe, variants, settings);
  return static_cast<double>(amount) / median_s(*std::ranges::min_element(results, {}, median_s));
}

Samples sample_hand_over(const Settings& settings) {
  return time_probe({"float32", 0, 1}, cpu_prober(), 1, settings, {4, 10})[0].samples;
}

Samples sample_fixed_work(const Settings& settings) {
  return time_probe(cpu_probe("float32", 0, settings), cpu_prober(), 1, settings, {4, 25})[0]
      .samples;
}

}  // namespace kj

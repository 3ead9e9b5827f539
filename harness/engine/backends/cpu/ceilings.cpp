// The CPUs' ceilings, hand-over and noise.
#include "base/system/machine.hpp"
#include "engine/backends/cpu/backend.hpp"
#include "engine/timing/probes.hpp"

namespace kj {
namespace {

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

Ceilings cpu_ceilings(std::int64_t case_bytes, const Settings& settings,
                      std::vector<Ceilings>& known) {
  Ceilings ceilings{.threads = settings.threads,
                    .cache = settings.cache,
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
    const ProbeTime best = time_probe(probe, cpu_prober(), kind.variants, settings);
    ceilings.*kind.rate = probe.work() / best.median_s;
    ceilings.winners[i] = best.winner;
  }
  return known.emplace_back(ceilings);
}

Samples sample_hand_over(const Settings& settings) {
  return time_probe({"float32", 0, 1}, cpu_prober(), 1, settings, 4, 10).samples;
}

Samples sample_fixed_work(const Settings& settings) {
  return time_probe(cpu_probe("float32", 0, settings), cpu_prober(), 1, settings, 4, 25).samples;
}

}  // namespace kj

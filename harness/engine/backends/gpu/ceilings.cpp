#include "engine/backends/gpu/ceilings.hpp"

#include <algorithm>
#include <bit>

#include "base/system/machine.hpp"
#include "base/system/paths.hpp"
#include "catalog/toolchain/gpus.hpp"
#include "engine/backends/gpu/assignment.hpp"
#include "engine/timing/probes.hpp"

namespace kj::device {
namespace {

// Of probe.cu.
constexpr int read_variants = 2;
constexpr int copy_variants = 3;
constexpr std::int64_t operations_per_multiprocessor = 1 << 26;  // 0.1 to 0.4 ms in float32

std::int64_t footprint_for(std::int64_t case_bytes, const GpuInfo& gpu, CacheRule cache) {
  const std::int64_t large =
      std::min({32 * gpu.cache_bytes, gpu.memory_bytes / 32, available_memory_bytes() / 32});
  const std::int64_t bytes = cache == CacheRule::cold ? large : std::min(case_bytes, large);
  return std::bit_floor(static_cast<std::uint64_t>(std::max<std::int64_t>(bytes, 1 << 16)));
}

// The bytes that the probe reads or copies in a second, or else the operations that it does.
double probe_rate(const Solution& probe, const std::string& kernel, std::int64_t amount,
                  int variants, const Settings& settings) {
  const double rough_s =
      kernel == "read" || kernel == "copy" ? static_cast<double>(amount) / 2e12 : 200e-6;
  return static_cast<double>(amount) /
         time_probe({kernel, amount, rough_s}, probe, variants, settings).median_s;
}

Ceilings ceilings_of_one(std::int64_t case_bytes, const BuildOptions& options,
                         const Settings& settings, std::vector<Ceilings>& known) {
  const GpuInfo& gpu = gpus().found.at(options.cuda.gpu.value_or(0));
  Ceilings ceilings{.device = Device::cuda,
                    .cache = settings.cache,
                    .footprint_bytes = footprint_for(case_bytes, gpu, settings.cache)};
  for (const Ceilings& other : known) {
    if (other.device != Device::cuda) continue;
    if (other.footprint_bytes == ceilings.footprint_bytes || settings.cache == CacheRule::cold)
      return other;
    ceilings.float32_operations_per_s = other.float32_operations_per_s;
    ceilings.float64_operations_per_s = other.float64_operations_per_s;
  }
  const Solution& probe = gpu_prober(options, settings);
  const std::int64_t bytes = ceilings.footprint_bytes;
  ceilings.read_bytes_per_s = probe_rate(probe, "read", bytes, read_variants, settings);
  ceilings.copy_bytes_per_s = probe_rate(probe, "copy", bytes, copy_variants, settings);
  if (ceilings.float32_operations_per_s == 0) {
    const std::int64_t operations = operations_per_multiprocessor * gpu.multiprocessors;
    ceilings.float32_operations_per_s = probe_rate(probe, "float32", operations, 1, settings);
    ceilings.float64_operations_per_s = probe_rate(probe, "float64", operations, 1, settings);
  }
  return known.emplace_back(ceilings);
}

}  // namespace

const Solution& gpu_prober(const BuildOptions& options, const Settings& settings) {
  static const Solution prober = [&] {
    Solution built{.language = Language::cuda, .source = library_folder() / "cuda_probe.cuda"};
    const BuildOptions own{
        .flags = {}, .libraries = {}, .python = options.python, .cuda = options.cuda};
    build_solution(built, own);
    assign(built, {.name = "probe", .summary = ""}, own, settings);
    return built;
  }();
  if (prober.unusable) throw unmeasured(*prober.unusable);
  return prober;
}

Ceilings gpu_ceilings(std::int64_t case_bytes, const BuildOptions& options,
                      const Settings& settings, std::vector<Ceilings>& known) {
  Ceilings ceilings = ceilings_of_one(case_bytes, options, settings, known);
  const int present = options.cuda.gpu ? 1 : static_cast<int>(gpus().found.size());
  const int used = settings.has_other_hosts() ? settings.ranks : std::min(settings.ranks, present);
  for (const CeilingKind& kind : ceiling_kinds) ceilings.*kind.rate *= used;
  return ceilings;
}

}  // namespace kj::device

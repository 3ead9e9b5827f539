// The judge's side of the probes. They are timed as solutions are, in workers, so that they meet
// the same memory, cache rule, placement and hand-over.
#pragma once

#include <array>
#include <string>

#include "base/statistics/estimate.hpp"
#include "model/reports/machine_info.hpp"
#include "model/types/settings.hpp"
#include "model/types/solution.hpp"
#include "model/types/task.hpp"
#include "worker/probe/variants.hpp"

namespace kj {

struct CeilingKind {
  const char* kernel;
  int variants;
  double Ceilings::* rate;
};

inline constexpr std::array<CeilingKind, 4> ceiling_kinds{{
    {"read", read_variants, &Ceilings::read_bytes_per_s},
    {"copy", copy_variants, &Ceilings::copy_bytes_per_s},
    {"float32", arithmetic_variants, &Ceilings::float32_operations_per_s},
    {"float64", arithmetic_variants, &Ceilings::float64_operations_per_s},
}};

/// One call of one kernel.
struct Probe {
  std::string kernel;
  std::int64_t amount = 0;  ///< Bytes read and written, or operations.
  double rough_s = 0;
  /// Over a small warm footprint, so that starting the threads does not lower the ceiling.
  std::int64_t laps = 1;

  [[nodiscard]] double work() const { return static_cast<double>(amount * laps); }
};

Probe cpu_probe(const std::string& kernel, std::int64_t footprint_bytes, const Settings& settings);
Task task_of(const Probe& probe);

/// The solution that holds the CPU's kernels.
Solution cpu_prober();
Solution variant_of(Solution prober, int variant);

/// The ceilings are the machine's, whatever limits the solutions are under.
Settings without_limits(Settings settings);
/// A probe's failure, as a verdict that blames no solution.
Failure unmeasured(const Failure& failure);

struct ProbeTime {
  ProbeWinner winner;
  double median_s;
  Samples samples;
  std::vector<Sample> counted;
};

/// That of the fastest variant, from rounds that they all share.
ProbeTime time_probe(const Probe& probe, const Solution& prober, int variants,
                     const Settings& settings, int workers = 2, int rounds = 3);

}  // namespace kj

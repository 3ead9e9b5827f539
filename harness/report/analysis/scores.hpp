// From times to places. Pure functions of their data.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/statistics/estimate.hpp"

namespace kj {

/// For each timed case and each worker, the logarithm of the baseline's time over the entry's.
struct Evidence {
  std::vector<std::vector<double>> logs;
  /// Entries with the same one shared their rounds, so the baseline's noise cancels between them.
  std::uint64_t group = 0;
};

/// One value for each worker, from its median samples.
std::vector<double> logs_by_worker(const Samples& baseline, const Samples& entry);

/// The geometric mean of the speed-ups, with a 95% interval.
Estimate score_of(const Evidence& evidence);

/// For each entry, 1 plus the number that are significantly faster: by more than 1%, at 5% over all
/// of its rivals together.
std::vector<int> places_of(std::span<const Evidence> entries);

}  // namespace kj

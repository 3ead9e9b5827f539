// Solutions on this machine's CPUs, timed by the judge's own clock.
#pragma once
#include "base/statistics/estimate.hpp"
#include "engine/execution/backend.hpp"
#include "model/reports/machine_info.hpp"
#include "model/types/settings.hpp"

namespace kj {

const Backend& cpu_backend();

/// As Backend::ceilings. With cold caches one measurement serves every size.
Ceilings cpu_ceilings(std::int64_t case_bytes, const Settings& settings,
                      std::vector<Ceilings>& known);

/// The judge's time for samples that hold no work, which is the cost of the hand-over.
Samples sample_hand_over(const Settings& settings);
/// The judge's time for samples of one fixed piece of work, which shows the machine's noise.
Samples sample_fixed_work(const Settings& settings);

}  // namespace kj

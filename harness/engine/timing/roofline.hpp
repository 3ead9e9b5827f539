// The machine's ceilings, and the floor that they put under a case's time.
#pragma once

#include <cstdint>
#include <vector>

#include "catalog/problems/solutions.hpp"
#include "model/reports/report.hpp"
#include "model/types/settings.hpp"
#include "model/types/task.hpp"

namespace kj {

/// The time that `cost` takes at the ceilings, by whichever of memory and arithmetic takes longer.
Floor floor_of(const Cost& cost, DType dtype, const Ceilings& ceilings);

/// The ceilings that apply to a case which touches `case_bytes`: from `known` if they are there,
/// else measured now and added to it. With cold caches one measurement serves every size. Throws a
/// Failure if the probes cannot run.
Ceilings ceilings_for(std::int64_t case_bytes, const Settings& settings,
                      std::vector<Ceilings>& known);

/// The bytes that `probe` reads or copies in a second, or else the operations that it does, at the
/// best of its `variants`. For a device's own probe, which answers to the attrs of timing/probe/.
double probe_rate(const Solution& probe, const std::string& kernel, std::int64_t amount,
                  int variants, const Settings& settings);

/// The judge's time for samples that hold no work, which is the cost of the hand-over.
Samples sample_hand_over(const Settings& settings);

/// The judge's time for samples of one fixed piece of work, which shows the machine's noise.
Samples sample_fixed_work(const Settings& settings);

}  // namespace kj

// The GPU's ceilings.
#pragma once

#include <vector>

#include "catalog/toolchain/build.hpp"
#include "model/reports/machine_info.hpp"
#include "model/types/settings.hpp"

namespace kj::device {

/// The solution that holds the kernels of kernels/probe.cu. Throws a Failure, `skipped`.
const Solution& gpu_prober(const BuildOptions& options, const Settings& settings);

/// Those of the GPUs that the ranks use, for a case that touches `case_bytes`. One GPU's come from
/// `known` if they are there, or are measured now and added to it. Throws a Failure if the probe
/// cannot be built or run.
Ceilings gpu_ceilings(std::int64_t case_bytes, const BuildOptions& options,
                      const Settings& settings, std::vector<Ceilings>& known);

}  // namespace kj::device

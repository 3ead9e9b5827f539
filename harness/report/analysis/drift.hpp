// What a run measured besides a solution, and which therefore shows how the machine has drifted.
#pragma once

#include <string>

#include "model/reports/report.hpp"

namespace kj {

/// Each is a time, or proportional to one, and 0 if the run does not have it.
struct Controls {
  double baseline = 0;  ///< In the same rounds.
  std::string baseline_hash{};
  double floor = 0;    ///< From the roofline's kernels, in the same rounds.
  double ceiling = 0;  ///< From those at the start of the run.
};

/// `result` is timed, and is one of the report's.
Controls controls_of(const Report& report, const Result& result);

/// The model of CPU, or of GPU, that a result ran on.
std::string model_of(const Report& report, const Result& result);

}  // namespace kj

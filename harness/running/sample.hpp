#pragma once

#include <optional>

#include "device/gpu_sample.hpp"

namespace kj {

struct Sample {
  double seconds = 0;                   ///< For all the calls.
  std::optional<double> error_ratio{};  ///< The worst of error / bound, for inexact outputs.
  std::optional<device::GpuSample> gpu{};
};

}  // namespace kj

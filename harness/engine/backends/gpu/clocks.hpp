// A GPU's clocks, through the NVML library that comes with the driver. They are only ever read.
#pragma once
#include "model/types/sample.hpp"

namespace kj::device {

/// Of the GPU at this PCI address. Nothing if NVML is missing or does not say.
std::optional<Clocks> read_clocks(const std::string& bus_id);

}  // namespace kj::device

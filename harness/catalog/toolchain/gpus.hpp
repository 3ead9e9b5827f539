// The devices that CUDA solutions run on.
#pragma once

#include <string>
#include <vector>

#include "base/system/files.hpp"
#include "model/reports/machine_info.hpp"

namespace kj::device {

struct Gpus {
  std::vector<GpuInfo> found;
  std::string why_none;
  fs::path driver{};  ///< Where libcuda.so.1 was loaded from.
};

/// Asks the driver, in another process, the first time that it is called.
const Gpus& gpus();

/// Why this build has no emulator, and how to get it. Empty if it has one.
std::string emulator_missing();

/// "NVIDIA H100 (compute capability 9.0, 80 GiB)"
std::string describe(const GpuInfo& gpu);

}  // namespace kj::device

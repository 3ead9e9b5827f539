// The devices that CUDA solutions run on.
#pragma once

#include <string>
#include <vector>

#include "base/system/files.hpp"
#include "model/reports/report.hpp"

namespace kj::device {

inline constexpr const char* on_gpu = "cuda";
inline constexpr const char* on_emulator = "cuda-emulated";

/// The shipped solution that speed-ups on a GPU are over.
inline constexpr std::string_view baseline_name = "cuda_baseline";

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

// Tests of the GPU's clock against things whose time is known.
#pragma once

#include <string>
#include <vector>

#include "catalog/toolchain/build.hpp"
#include "model/reports/machine_info.hpp"
#include "model/types/settings.hpp"

namespace kj::device {

struct ClockReadings {
  double empty_s = 0;  ///< A sample of one kernel that does nothing.
  double spin_s = 0;   ///< A sample of one that spins for known_length_s.
  bool is_spin_replaced = false;
  double copy_bytes_per_s = 0;
  double stated_bytes_per_s = 0;
  std::optional<Clocks> clocks{};  ///< After the last spin.
};

inline constexpr double known_length_s = 1e-3;

/// Takes them as a solution's samples are taken. Throws a Failure, `skipped`.
ClockReadings read_known_work(const BuildOptions& options, const Settings& settings,
                              const Ceilings& ceilings);

struct Finding {
  std::string label;
  std::string text;
  bool is_off = false;
};

std::vector<Finding> judge_clock(const ClockReadings& readings);

}  // namespace kj::device

// What is known of one sample on a GPU, besides its time.
#pragma once

#include <optional>
#include <string>

namespace kj::device {

struct Clocks {
  int sm_mhz = 0;
  int memory_mhz = 0;
  std::string throttled_by{};  ///< "heat", "power" or "hardware"; empty if it was not.
};

/// Times are for all the calls of the sample.
struct GpuSample {
  double host_s = 0;
  double allowance_s = 0;    ///< What the worker could have left out of the time, unnoticed.
  bool is_replaced = false;  ///< By the judge's time, less the allowance.
  bool outlasted_hold = false;
  std::optional<Clocks> clocks{};

  [[nodiscard]] bool is_throttled() const { return clocks && !clocks->throttled_by.empty(); }
};

}  // namespace kj::device

#pragma once

#include <optional>
#include <string>

#include "model/types/counters.hpp"

namespace kj {

/// The calls of one sample.
struct Batch {
  int calls = 1;   ///< One on each of the first slots.
  int passes = 1;  ///< Over them all. From the second on, the content is repeated.
  /// It ends before the solution has learnt to expect, and the later slots are watched.
  bool is_cut = false;
  /// For who does the work, so its time means nothing. It has one pass, and is not cut.
  bool is_traced = false;
  bool is_counted = false;  ///< By the emulator, in its last call. It is traced too.

  [[nodiscard]] int total() const { return calls * passes; }
};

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

/// A time that is over so many times what it would be without its waits for a CPU says little of
/// the solution.
inline constexpr double most_slowdown = 6;

struct Sample {
  double seconds = 0;                   ///< For all the calls.
  std::optional<double> error_ratio{};  ///< The worst of error / bound, for inexact outputs.
  std::optional<GpuSample> gpu{};
  double waited_s = 0;                              ///< For CPUs that other programs had.
  std::optional<std::vector<LineCounts>> counts{};  ///< Of a counted batch, but under a sanitizer.

  [[nodiscard]] bool is_drowned_out() const {
    return seconds > most_slowdown * (seconds - waited_s);
  }
};

}  // namespace kj

#pragma once

#include <optional>

#include "model/types/gpu_sample.hpp"

namespace kj {

/// The calls of one sample.
struct Batch {
  int calls = 1;   ///< One on each of the first slots.
  int passes = 1;  ///< Over them all. From the second on, the content is repeated.
  /// It ends before the solution has learnt to expect, and the later slots are watched.
  bool is_cut = false;

  [[nodiscard]] int total() const { return calls * passes; }
};

struct Sample {
  double seconds = 0;                   ///< For all the calls.
  std::optional<double> error_ratio{};  ///< The worst of error / bound, for inexact outputs.
  std::optional<device::GpuSample> gpu{};
  double waited_s = 0;  ///< For CPUs that other programs had.
};

}  // namespace kj

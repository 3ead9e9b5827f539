// Finds steps and slow creep in a series of noisy logarithms of times.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace kj {

enum class ShiftKind : std::uint8_t {
  step,
  creep,
  unconfirmed  ///< The last points are off the line, but are too few to be believed.
};

constexpr auto names_of(ShiftKind) { return std::array{"step", "creep", "unconfirmed"}; }

struct Shift {
  ShiftKind kind = ShiftKind::step;
  std::size_t from = 0;  ///< The last point that is as before.
  std::size_t to = 0;    ///< The first that is as after.
  double ratio = 1;      ///< The time after over the time before, so above 1 is slower.
};

struct Fit {
  std::vector<double> levels{};  ///< The fitted line at each point.
  std::vector<Shift> shifts{};
  double noise = 0;  ///< The standard deviation of a point.
};

/// From the differences of neighbours, which a step or a slope hardly changes.
double noise_of(const std::vector<double>& logs);

/// A shift must be beyond `threshold`, a share of the time.
Fit fit_shifts(const std::vector<double>& logs, double threshold);

}  // namespace kj

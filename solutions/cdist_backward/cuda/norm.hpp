// The families of p, each with an inner loop of its own. p = 0 has no terms, and reaches no kernel.
#pragma once

#include <cmath>
#include <cstdint>

namespace cdist {

/// `whole` is 3, 4, 5 and so on, and `half_odd` is 0.5, 1.5, 2.5.
enum class Norm : std::uint8_t { one, two, whole, half_odd, infinity, general };

inline Norm norm_of(double p) {
  constexpr double most_multiplied = 12;  // Beyond it the powers soon leave float32's range.
  if (std::isinf(p)) return Norm::infinity;
  if (p > most_multiplied || 2 * p != std::floor(2 * p)) return Norm::general;
  if (p != std::floor(p)) return Norm::half_odd;
  return p == 1 ? Norm::one : p == 2 ? Norm::two : Norm::whole;
}

}  // namespace cdist

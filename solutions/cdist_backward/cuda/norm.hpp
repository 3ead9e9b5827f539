// The values of p that need no general power. p = 0 has no terms, and reaches no kernel.
#pragma once

#include <cmath>
#include <cstdint>

namespace cdist {

enum class Norm : std::uint8_t { half, one, three_halves, two, three, infinity, general };

inline Norm norm_of(double p) {
  if (p == 0.5) return Norm::half;
  if (p == 1) return Norm::one;
  if (p == 1.5) return Norm::three_halves;
  if (p == 2) return Norm::two;
  if (p == 3) return Norm::three;
  return std::isinf(p) ? Norm::infinity : Norm::general;
}

}  // namespace cdist

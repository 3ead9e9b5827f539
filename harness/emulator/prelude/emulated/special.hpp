// The special functions and norms that CUDA adds to <math.h>, worked out in long double.
#pragma once

#include <cmath>

namespace kj::emulator {

constexpr long double half_root_pi = 0.886226925452758013649083741670573L;
constexpr long double root_two = 1.414213562373095048801688724209698L;

/// Newton's method on log erfc, which is concave, so that it converges from any start.
[[gnu::noinline]] inline long double inverse_erfc(long double y) {
  if (!(y > 0 && y < 2)) return y == 0 ? HUGE_VALL : y == 2 ? -HUGE_VALL : NAN;
  const long double tail = y > 1 ? 2 - y : y;
  long double x = std::sqrt(-std::log(tail));
  for (int step = 0; step < 8; ++step) {
    x += std::log(std::erfc(x) / tail) * std::erfc(x) * std::exp(x * x) * half_root_pi;
  }
  return y > 1 ? -x : x;
}

[[gnu::noinline]] inline long double inverse_erf(long double y) {
  if (!(std::fabs(y) < 0.5L)) return std::copysign(inverse_erfc(1 - std::fabs(y)), y);
  long double x = y;
  for (int step = 0; step < 6; ++step) x -= (std::erf(x) - y) * std::exp(x * x) * half_root_pi;
  return x;
}

[[gnu::noinline]] inline long double scaled_erfc(long double x) {
  if (x < 100) return std::exp(x * x) * std::erfc(x);
  const long double t = 1 / (2 * x * x);
  return (1 - t * (1 - 3 * t * (1 - 5 * t * (1 - 7 * t)))) / (2 * half_root_pi * x);
}

/// The modified Bessel function of order 0 or 1, by its power series.
[[gnu::noinline]] inline long double bessel_i(int order, long double x) {
  long double term = order == 0 ? 1 : x / 2;
  long double sum = term;
  for (int k = 1; std::fabs(term) > std::fabs(sum) * 1e-20L; ++k) {
    term *= x * x / (4.0L * k * (k + order));
    sum += term;
  }
  return order == 0 && !std::isfinite(x) ? std::fabs(x) : sum;
}

template <class Real>
long double length(int count, const Real* parts) {
  long double length = 0;
  for (int i = 0; i < count; ++i) length = std::hypot(length, static_cast<long double>(parts[i]));
  return length;
}
template <class... Real>
long double length_of(Real... parts) {
  long double length = 0;
  ((length = std::hypot(length, static_cast<long double>(parts))), ...);
  return length;
}

}  // namespace kj::emulator

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
#define KJ_FUNCTION(name, expression)                                        \
  inline double name(double x) noexcept { return kj::emulator::expression; } \
  inline float name##f(float x) noexcept { return name(double{x}); }         \
  inline float name(float x) noexcept { return name##f(x); }
KJ_FUNCTION(erfinv, inverse_erf(x))
KJ_FUNCTION(erfcinv, inverse_erfc(x))
KJ_FUNCTION(erfcx, scaled_erfc(x))
KJ_FUNCTION(normcdfinv, inverse_erfc(2 * x) * -kj::emulator::root_two)
KJ_FUNCTION(cyl_bessel_i0, bessel_i(0, x))
KJ_FUNCTION(cyl_bessel_i1, bessel_i(1, x))
#undef KJ_FUNCTION

#define KJ_NORMS(Real, f)                                                                          \
  inline Real rhypot##f(Real a, Real b) { return 1 / kj::emulator::length_of(a, b); }              \
  inline Real norm3d##f(Real a, Real b, Real c) { return kj::emulator::length_of(a, b, c); }       \
  inline Real rnorm3d##f(Real a, Real b, Real c) { return 1 / kj::emulator::length_of(a, b, c); }  \
  inline Real norm4d##f(Real a, Real b, Real c, Real d) {                                          \
    return kj::emulator::length_of(a, b, c, d);                                                    \
  }                                                                                                \
  inline Real rnorm4d##f(Real a, Real b, Real c, Real d) {                                         \
    return 1 / kj::emulator::length_of(a, b, c, d);                                                \
  }                                                                                                \
  inline Real norm##f(int count, const Real* parts) { return kj::emulator::length(count, parts); } \
  inline Real rnorm##f(int count, const Real* parts) {                                             \
    return 1 / kj::emulator::length(count, parts);                                                 \
  }
KJ_NORMS(double, )
KJ_NORMS(float, f)
#undef KJ_NORMS
// NOLINTEND(bugprone-macro-parentheses)

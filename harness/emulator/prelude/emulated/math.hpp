// Floating-point intrinsics, and the functions that CUDA adds to <math.h>. The approximate ones
// (__expf, __fdividef) are as exact here as the ordinary ones.
#pragma once

#include <cmath>
#include <limits>

namespace kj::emulator {

/// Keeps the compiler from fusing the operation that made `value` with the next.
template <class T>
T rounded(T value) {
  const volatile T kept = value;
  return kept;
}

/// Converts a whole number as a GPU does: out of range saturates. NaN gives 0 from float to 32
/// bits, and otherwise the top bit alone.
template <class Integer, class Real>
Integer saturated(Real whole) {
  using Limits = std::numeric_limits<Integer>;
  constexpr int bits = 8 * sizeof(Integer);
  if (std::isnan(whole)) return bits == 32 && sizeof(Real) == 4 ? 0 : Integer(1ULL << (bits - 1));
  if (whole >= static_cast<Real>(Limits::max())) return Limits::max();
  return whole <= static_cast<Real>(Limits::min()) ? Limits::min() : static_cast<Integer>(whole);
}

/// sin(pi (x + quarter_turns / 2)), exact at the multiples of a half.
inline double sin_pi(double x, int quarter_turns) {
  int halves = 0;
  const long double angle = std::remquo(x, 0.5, &halves) * 3.14159265358979323846264338328L;
  const int quadrant = (halves + quarter_turns) & 3;
  const long double value = quadrant % 2 == 0 ? std::sin(angle) : std::cos(angle);
  return static_cast<double>(quadrant < 2 ? value : 0 - value);
}

}  // namespace kj::emulator

inline float min(float a, float b) { return std::fmin(a, b); }
inline float max(float a, float b) { return std::fmax(a, b); }
inline double min(double a, double b) { return std::fmin(a, b); }
inline double max(double a, double b) { return std::fmax(a, b); }
inline double min(float a, double b) { return std::fmin(a, b); }
inline double max(float a, double b) { return std::fmax(a, b); }
inline double min(double a, float b) { return std::fmin(a, b); }
inline double max(double a, float b) { return std::fmax(a, b); }

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
#define KJ_FUNCTION(name, expression)                                \
  inline double name(double x) noexcept { return expression; }       \
  inline float name##f(float x) noexcept { return name(double{x}); } \
  inline float name(float x) noexcept { return name##f(x); }
KJ_FUNCTION(rsqrt, 1 / std::sqrt(x))
KJ_FUNCTION(rcbrt, 1 / std::cbrt(x))
KJ_FUNCTION(sinpi, kj::emulator::sin_pi(x, 0))
KJ_FUNCTION(cospi, kj::emulator::sin_pi(x, 1))
KJ_FUNCTION(normcdf, std::erfc(-x* M_SQRT1_2) / 2)
#undef KJ_FUNCTION

#define KJ_ARITHMETIC(letter, Real)                                                       \
  inline Real __##letter##add_rn(Real a, Real b) { return kj::emulator::rounded(a + b); } \
  inline Real __##letter##sub_rn(Real a, Real b) { return kj::emulator::rounded(a - b); } \
  inline Real __##letter##mul_rn(Real a, Real b) { return kj::emulator::rounded(a * b); } \
  inline Real __##letter##div_rn(Real a, Real b) { return a / b; }                        \
  inline Real __##letter##rcp_rn(Real x) { return 1 / x; }                                \
  inline Real __##letter##sqrt_rn(Real x) { return std::sqrt(x); }                        \
  inline void sincospi(Real x, Real* sine, Real* cosine) {                                \
    *sine = sinpi(x);                                                                     \
    *cosine = cospi(x);                                                                   \
  }
KJ_ARITHMETIC(f, float)
KJ_ARITHMETIC(d, double)
#undef KJ_ARITHMETIC

#define KJ_TO_INTEGER(Real, name, Integer, mode, round)     \
  inline Integer __##Real##2##name##_##mode(Real x) {       \
    return kj::emulator::saturated<Integer>(std::round(x)); \
  }
#define KJ_CONVERSIONS(Real, name, Integer)         \
  KJ_TO_INTEGER(Real, name, Integer, rn, nearbyint) \
  KJ_TO_INTEGER(Real, name, Integer, rz, trunc)     \
  KJ_TO_INTEGER(Real, name, Integer, rd, floor)     \
  KJ_TO_INTEGER(Real, name, Integer, ru, ceil)      \
  inline Real __##name##2##Real##_rn(Integer x) { return static_cast<Real>(x); }
KJ_CONVERSIONS(float, int, int)
KJ_CONVERSIONS(float, uint, unsigned)
KJ_CONVERSIONS(float, ll, long long)
KJ_CONVERSIONS(float, ull, unsigned long long)
KJ_CONVERSIONS(double, int, int)
KJ_CONVERSIONS(double, uint, unsigned)
KJ_CONVERSIONS(double, ll, long long)
KJ_CONVERSIONS(double, ull, unsigned long long)
#undef KJ_CONVERSIONS
#undef KJ_TO_INTEGER
// NOLINTEND(bugprone-macro-parentheses)

inline float __expf(float x) noexcept { return std::exp(x); }
inline float __exp10f(float x) noexcept { return exp10f(x); }
inline float __logf(float x) noexcept { return std::log(x); }
inline float __log2f(float x) noexcept { return std::log2(x); }
inline float __log10f(float x) noexcept { return std::log10(x); }
inline float __sinf(float x) noexcept { return std::sin(x); }
inline float __cosf(float x) noexcept { return std::cos(x); }
inline float __tanf(float x) noexcept { return std::tan(x); }
inline float __tanhf(float x) noexcept { return std::tanh(x); }
inline void __sincosf(float x, float* sine, float* cosine) noexcept { sincosf(x, sine, cosine); }
/// Defined by CUDA through the logarithm, so a negative base gives NaN.
inline float __powf(float x, float y) noexcept { return std::exp2(y * std::log2(double{x})); }
/// CUDA documents that a huge divisor gives 0.
inline float __fdividef(float a, float b) { return std::fabs(b) > 0x1p126F ? a * (0 / b) : a / b; }
inline float fdividef(float a, float b) { return a / b; }
inline float __frsqrt_rn(float x) { return rsqrtf(x); }
inline float __fmaf_rn(float a, float b, float c) { return std::fma(a, b, c); }
inline float __fmaf_ieee_rn(float a, float b, float c) { return std::fma(a, b, c); }
inline double __fma_rn(double a, double b, double c) { return std::fma(a, b, c); }
inline float __saturatef(float x) { return std::fmin(std::fmax(x, 0.0F), 1.0F); }
inline float __double2float_rn(double x) { return static_cast<float>(x); }
inline void sincospif(float x, float* sine, float* cosine) { sincospi(x, sine, cosine); }
inline void sincos(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }

inline int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
inline double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
inline int __double2hiint(double x) { return static_cast<int>(__double_as_longlong(x) >> 32); }
inline int __double2loint(double x) { return static_cast<int>(__double_as_longlong(x)); }
inline double __hiloint2double(int high, int low) {
  return __longlong_as_double(static_cast<long long>(high) << 32 | static_cast<unsigned>(low));
}

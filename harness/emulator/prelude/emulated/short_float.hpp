// The device-only functions of half and bfloat16. The toolkit's headers have the rest for g++.
#pragma once

#include <cmath>

#include "ptx.hpp"

namespace kj::emulator {

/// An inexact sum is rounded to odd, so that rounding it again to a narrower type is right.
inline double sum_to_odd(double a, double b) {
  const double sum = a + b, part = sum - a, error = (a - (sum - part)) + (b - part);
  const bool stays =
      error == 0 || !std::isfinite(sum) || __builtin_bit_cast(std::uint64_t, sum) % 2 == 1;
  return stays ? sum : std::nextafter(sum, error * INFINITY);
}

inline std::uint64_t converted(const char* text, std::uint64_t bits) {
  run_ptx(text, &bits, 1, bits);
  return bits;
}

[[gnu::always_inline]] inline std::uint64_t added_atomically(const char* text, void* address,
                                                             std::uint64_t bits) {
  run_ptx(text, &bits, 2, bits, reinterpret_cast<std::uintptr_t>(address));
  return bits;
}

}  // namespace kj::emulator

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
#define KJ_SHORT_FUNCTION(One, Two, name, expression) \
  inline One h##name(One value) {                     \
    const double x = static_cast<float>(value);       \
    return One(expression);                           \
  }                                                   \
  inline Two h2##name(Two pair) { return Two(h##name(pair.x), h##name(pair.y)); }

#define KJ_SHORT_TO_INTEGER_AS(function, One, name, Integer, opcode)                \
  inline Integer function(One value) {                                              \
    return kj::emulator::converted(opcode " %0, %0;", __##name##_as_ushort(value)); \
  }
#define KJ_SHORT_TO_INTEGER(One, name, type, to, Integer, to_type)                              \
  KJ_SHORT_TO_INTEGER_AS(__##name##2##to##_rn, One, name, Integer, "cvt.rni." to_type "." type) \
  KJ_SHORT_TO_INTEGER_AS(__##name##2##to##_rd, One, name, Integer, "cvt.rmi." to_type "." type) \
  KJ_SHORT_TO_INTEGER_AS(__##name##2##to##_ru, One, name, Integer, "cvt.rpi." to_type "." type)

#define KJ_SHORT_FMA(One, Two, suffix, expression)                                     \
  inline One __hfma##suffix(One a, One b, One c) {                                     \
    const double x = kj::emulator::sum_to_odd(                                         \
        double{static_cast<float>(a)} * static_cast<float>(b), static_cast<float>(c)); \
    return One(expression);                                                            \
  }                                                                                    \
  inline Two __hfma2##suffix(Two a, Two b, Two c) {                                    \
    return Two(__hfma##suffix(a.x, b.x, c.x), __hfma##suffix(a.y, b.y, c.y));          \
  }

/// `name` is the type's in the names of functions, and `type` its name in PTX.
#define KJ_SHORT_FLOAT(One, Two, name, type)                                                 \
  KJ_SHORT_FUNCTION(One, Two, sqrt, std::sqrt(x))                                            \
  KJ_SHORT_FUNCTION(One, Two, rsqrt, 1 / std::sqrt(x))                                       \
  KJ_SHORT_FUNCTION(One, Two, rcp, 1 / x)                                                    \
  KJ_SHORT_FUNCTION(One, Two, exp, std::exp(x))                                              \
  KJ_SHORT_FUNCTION(One, Two, exp2, std::exp2(x))                                            \
  KJ_SHORT_FUNCTION(One, Two, exp10, std::pow(10.0, x))                                      \
  KJ_SHORT_FUNCTION(One, Two, log, std::log(x))                                              \
  KJ_SHORT_FUNCTION(One, Two, log2, std::log2(x))                                            \
  KJ_SHORT_FUNCTION(One, Two, log10, std::log10(x))                                          \
  KJ_SHORT_FUNCTION(One, Two, sin, std::sin(x))                                              \
  KJ_SHORT_FUNCTION(One, Two, cos, std::cos(x))                                              \
  KJ_SHORT_FUNCTION(One, Two, tanh, std::tanh(x))                                            \
  KJ_SHORT_FUNCTION(One, Two, tanh_approx, std::tanh(x))                                     \
  KJ_SHORT_FUNCTION(One, Two, floor, std::floor(x))                                          \
  KJ_SHORT_FUNCTION(One, Two, ceil, std::ceil(x))                                            \
  KJ_SHORT_FUNCTION(One, Two, trunc, std::trunc(x))                                          \
  KJ_SHORT_FUNCTION(One, Two, rint, std::nearbyint(x))                                       \
  KJ_SHORT_TO_INTEGER(One, name, type, short, short, "s16")                                  \
  KJ_SHORT_TO_INTEGER(One, name, type, ushort, unsigned short, "u16")                        \
  KJ_SHORT_TO_INTEGER(One, name, type, int, int, "s32")                                      \
  KJ_SHORT_TO_INTEGER(One, name, type, uint, unsigned, "u32")                                \
  KJ_SHORT_TO_INTEGER(One, name, type, ll, long long, "s64")                                 \
  KJ_SHORT_TO_INTEGER(One, name, type, ull, unsigned long long, "u64")                       \
  KJ_SHORT_FMA(One, Two, , x)                                                                \
  KJ_SHORT_FMA(One, Two, _sat, x > 0 ? std::fmin(x, 1) : 0)                                  \
  KJ_SHORT_FMA(One, Two, _relu, x <= 0 ? 0 : x)                                              \
  inline Two __hcmadd(Two a, Two b, Two c) {                                                 \
    return Two(__hfma(__hneg(a.y), b.y, __hfma(a.x, b.x, c.x)),                              \
               __hfma(a.y, b.x, __hfma(a.x, b.y, c.y)));                                     \
  }                                                                                          \
  inline One atomicAdd(One* address, One value) {                                            \
    return __ushort_as_##name(kj::emulator::added_atomically(                                \
        "atom.add.noftz." type " %0, [%1], %0;", address, __##name##_as_ushort(value)));     \
  }                                                                                          \
  inline Two atomicAdd(Two* address, Two value) {                                            \
    const std::uint64_t old = kj::emulator::added_atomically(                                \
        "atom.add.noftz." type "x2 %0, [%1], %0;", address,                                  \
        __##name##_as_ushort(value.x) | std::uint64_t{__##name##_as_ushort(value.y)} << 16); \
    return Two(__ushort_as_##name(old), __ushort_as_##name(old >> 16));                      \
  }
// NOLINTEND(bugprone-macro-parentheses)

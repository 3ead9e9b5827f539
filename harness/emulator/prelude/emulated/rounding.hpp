// Intrinsics that round towards zero (_rz), down (_rd) or up (_ru).
#pragma once

#include <cfenv>
#include <cmath>

namespace kj::emulator {

/// Not instrumented, so that no other CUDA thread runs while the mode is set. Volatile keeps the
/// operation between the two calls.
template <class Operation, class... T>
[[gnu::noinline, gnu::flatten, gnu::no_sanitize("thread")]] auto in_mode(int mode,
                                                                         Operation operation,
                                                                         volatile T... operands) {
  const int old = std::fegetround();
  std::fesetround(mode);
  const volatile auto result = operation(operands...);
  std::fesetround(old);
  return result;
}

}  // namespace kj::emulator

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names, types and lists.
#define KJ_EXPAND(...) __VA_ARGS__
#define KJ_IN_MODE(Result, name, mode, parameters, arguments, expression)                      \
  inline Result name parameters {                                                              \
    return kj::emulator::in_mode(                                                              \
        mode, [] parameters { return static_cast<Result>(expression); }, KJ_EXPAND arguments); \
  }
#define KJ_DIRECTED(Result, name, ...)                      \
  KJ_IN_MODE(Result, name##_rz, FE_TOWARDZERO, __VA_ARGS__) \
  KJ_IN_MODE(Result, name##_rd, FE_DOWNWARD, __VA_ARGS__)   \
  KJ_IN_MODE(Result, name##_ru, FE_UPWARD, __VA_ARGS__)
#define KJ_ARITHMETIC(letter, Real)                                     \
  KJ_DIRECTED(Real, __##letter##add, (Real a, Real b), (a, b), a + b)   \
  KJ_DIRECTED(Real, __##letter##sub, (Real a, Real b), (a, b), a - b)   \
  KJ_DIRECTED(Real, __##letter##mul, (Real a, Real b), (a, b), (a * b)) \
  KJ_DIRECTED(Real, __##letter##div, (Real a, Real b), (a, b), a / b)   \
  KJ_DIRECTED(Real, __##letter##rcp, (Real x), (x), 1 / x)              \
  KJ_DIRECTED(Real, __##letter##sqrt, (Real x), (x), std::sqrt(x))      \
  KJ_DIRECTED(Real, __ll2##Real, (long long x), (x), x)                 \
  KJ_DIRECTED(Real, __ull2##Real, (unsigned long long x), (x), x)
// NOLINTEND(bugprone-macro-parentheses)
KJ_ARITHMETIC(f, float)
KJ_ARITHMETIC(d, double)
KJ_DIRECTED(float, __fmaf, (float a, float b, float c), (a, b, c), std::fma(a, b, c))
KJ_DIRECTED(float, __fmaf_ieee, (float a, float b, float c), (a, b, c), std::fma(a, b, c))
KJ_DIRECTED(double, __fma, (double a, double b, double c), (a, b, c), std::fma(a, b, c))
KJ_DIRECTED(float, __double2float, (double x), (x), x)
KJ_DIRECTED(float, __int2float, (int x), (x), x)
KJ_DIRECTED(float, __uint2float, (unsigned x), (x), x)
#undef KJ_ARITHMETIC
#undef KJ_DIRECTED
#undef KJ_IN_MODE
#undef KJ_EXPAND

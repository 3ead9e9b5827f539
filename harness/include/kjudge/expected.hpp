// What a reference says about one output element.
#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <cstring>
#include <limits>

#include "kjudge/dtype.hpp"

namespace kj {

struct Expected {
  enum class Rule : std::uint8_t {
    exact,   ///< The element has these `bits`.
    within,  ///< |element - value| <= bound. A NaN or infinite `value` matches only itself.
    nan_or_infinity,  ///< NaN, or the infinity in `value`.
    any,              ///< Whatever was written, as outside the function's domain.
  };

  Rule rule = Rule::exact;
  std::array<std::byte, 16> bits{};
  std::complex<double> value{};
  double bound = 0;

  /// A copy of the `bytes` bytes at `element`.
  static Expected copy_of(const void* element, std::int64_t bytes) {
    Expected expected;
    // A size that the compiler knows saves a call for each element.
    switch (bytes) {
      case 1: std::memcpy(expected.bits.data(), element, 1); break;
      case 2: std::memcpy(expected.bits.data(), element, 2); break;
      case 4: std::memcpy(expected.bits.data(), element, 4); break;
      default: std::memcpy(expected.bits.data(), element, static_cast<std::size_t>(bytes));
    }
    return expected;
  }
  /// T must be the output's type.
  template <class T>
  static Expected exactly(T element) {
    return copy_of(&element, sizeof element);
  }
  static Expected near(std::complex<double> value, double bound) {
    return {.rule = Rule::within, .value = value, .bound = bound};
  }
  static Expected any() { return {.rule = Rule::any}; }
  static Expected nan() { return near(std::numeric_limits<double>::quiet_NaN(), 0); }
  static Expected nan_or(double infinity) {
    return {.rule = Rule::nan_or_infinity, .value = infinity};
  }
};

/// The gap between 1 and the next number of a floating or complex dtype: twice the unit roundoff.
constexpr double epsilon(DType dtype) {
  switch (dtype) {
    case DType::float8_e5m2:
    case DType::float8_e5m2fnuz: return 0x1p-2;
    case DType::float8_e4m3fn:
    case DType::float8_e4m3fnuz: return 0x1p-3;
    case DType::float16: return 0x1p-10;
    case DType::bfloat16: return 0x1p-7;
    case DType::float32:
    case DType::complex64: return 0x1p-23;
    default: return 0x1p-52;
  }
}

}  // namespace kj

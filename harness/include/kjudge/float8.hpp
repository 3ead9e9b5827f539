// The 8-bit floating types as storage types. Arithmetic and comparison go through float.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace kj {

/// `largest_bits` encodes the largest finite number. With all seven bits in use for numbers
/// ("fnuz"), the place of -0 is NaN. Only e5m2 has infinities; the others overflow to NaN.
template <int mantissa_bits, int exponent_bias, std::uint8_t largest_bits>
struct Float8 {
  static constexpr std::uint8_t sign_bit = 0x80;
  static constexpr bool has_signed_zero = largest_bits != 0x7f;
  static constexpr bool has_infinity = largest_bits < 0x7e;
  static constexpr std::uint8_t nan_bits = has_signed_zero ? 0x7f : sign_bit;

  std::uint8_t bits;

  Float8() = default;

  /// Rounds once, to nearest, ties to even.
  explicit Float8(double value) : bits(round(value)) {}

  operator float() const {
    const int magnitude = bits & ~sign_bit;
    const int exponent = std::max(magnitude >> mantissa_bits, 1);
    const float sign = (bits & sign_bit) != 0 ? -1 : 1;
    if (has_infinity && magnitude == largest_bits + 1) return sign * HUGE_VALF;
    if (bits == nan_bits || magnitude > largest_bits) return std::nanf("");
    return sign * std::ldexp(static_cast<float>(magnitude - ((exponent - 1) << mantissa_bits)),
                             exponent - exponent_bias - mantissa_bits);
  }

 private:
  static std::uint8_t round(double value) {
    if (std::isnan(value)) return nan_bits;
    const double size = std::min(std::abs(value), 0x1p20);
    const int exponent = size == 0 ? 1 : std::max(std::ilogb(size) + exponent_bias, 1);
    const int magnitude =
        ((exponent - 1) << mantissa_bits) + static_cast<int>(std::nearbyint(std::ldexp(
                                                size, exponent_bias + mantissa_bits - exponent)));
    if (magnitude > largest_bits && !has_infinity) return nan_bits;
    const bool is_negative = std::signbit(value) && (magnitude > 0 || has_signed_zero);
    return static_cast<std::uint8_t>(std::min(magnitude, largest_bits + 1) |
                                     (is_negative ? sign_bit : 0));
  }
};

using Float8E4M3 = Float8<3, 7, 0x7e>;
using Float8E4M3Fnuz = Float8<3, 8, 0x7f>;
using Float8E5M2 = Float8<2, 15, 0x7b>;
using Float8E5M2Fnuz = Float8<2, 16, 0x7f>;

}  // namespace kj

// Binary floating-point formats, and rounding to them.
#pragma once

#include <cstdint>

namespace kj::emulator::interpreter {

struct Format {
  int exponent_bits = 0;
  int fraction_bits = 0;
  bool has_infinity = true;
  bool operator==(const Format&) const = default;
};

inline constexpr Format f64{11, 52}, f32{8, 23}, tf32{8, 10}, f16{5, 10}, bf16{8, 7};
inline constexpr Format e5m2{5, 2}, e4m3{4, 3, false};

enum class Rounding { nearest_even, nearest_away, toward_zero, down, up };

double decode(Format format, std::uint64_t bits);

/// NaN becomes the GPU's canonical NaN. With `stays_finite`, infinity becomes the largest number.
std::uint64_t encode(Format format, double value, Rounding rounding = Rounding::nearest_even,
                     bool stays_finite = false);
std::uint64_t encode_integer(Format format, bool is_negative, std::uint64_t magnitude,
                             Rounding rounding);

/// Zero of the same sign if `value` is subnormal in `format`.
double flush_subnormal(Format format, double value);
double round_to_integer(double value, Rounding rounding);

}  // namespace kj::emulator::interpreter

#include "emulator/ptx/formats.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace kj::emulator::interpreter {
namespace {

using std::uint64_t;

int bias(Format format) { return (1 << (format.exponent_bits - 1)) - 1; }
uint64_t sign_bit(Format format) { return 1ULL << (format.exponent_bits + format.fraction_bits); }
uint64_t not_a_number(Format format) { return sign_bit(format) - 1; }
uint64_t largest(Format format) {
  return sign_bit(format) - 1 - (format.has_infinity ? 1ULL << format.fraction_bits : 1);
}
double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52);
}

/// The bits, less the sign, of significand * 2^exponent.
uint64_t round_magnitude(Format format, bool is_negative, uint64_t significand, int exponent,
                         Rounding rounding) {
  if (significand == 0) return 0;
  const int top = std::max(63 - std::countl_zero(significand) + exponent, 1 - bias(format));
  const int dropped = std::min(top - format.fraction_bits - exponent, 100);
  const bool is_nearest = rounding == Rounding::nearest_even || rounding == Rounding::nearest_away;
  const bool is_outward = rounding == (is_negative ? Rounding::down : Rounding::up);
  uint64_t kept = 0;
  if (dropped <= 0) {
    kept = significand << -dropped;
  } else {
    const __uint128_t half = __uint128_t{1} << (dropped - 1);
    const __uint128_t rest = significand & (2 * half - 1);
    kept = __uint128_t{significand} >> dropped;
    const bool tie_rises = rounding == Rounding::nearest_away || kept % 2 == 1;
    kept += is_nearest ? rest > half || (rest == half && tie_rises) : is_outward && rest != 0;
  }
  // The leading bit of `kept` adds one to the exponent's field.
  const uint64_t bits =
      (static_cast<uint64_t>(top + bias(format) - 1) << format.fraction_bits) + kept;
  return std::min(bits, largest(format) + (is_nearest || is_outward));
}

}  // namespace

double decode(Format format, uint64_t bits) {
  if (format == f64) return std::bit_cast<double>(bits);
  if (format == f32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  const double sign = (bits & sign_bit(format)) != 0 ? -1 : 1;
  bits &= sign_bit(format) - 1;
  if (bits > largest(format)) {
    return format.has_infinity && bits == largest(format) + 1 ? sign * INFINITY : NAN;
  }
  const uint64_t one = 1ULL << format.fraction_bits;
  const int field = static_cast<int>(bits >> format.fraction_bits);
  return sign * static_cast<double>((bits & (one - 1)) + (field == 0 ? 0 : one)) *
         power_of_two(std::max(field, 1) - bias(format) - format.fraction_bits);
}

uint64_t encode(Format format, double value, Rounding rounding, bool stays_finite) {
  const auto bits = std::bit_cast<uint64_t>(value);
  if (format == f64) return bits;
  if (std::isnan(value)) return not_a_number(format);
  const bool is_negative = std::signbit(value);
  const int field = static_cast<int>(bits >> 52 & 0x7ff);
  const uint64_t significand = (bits & ((1ULL << 52) - 1)) | uint64_t{field != 0} << 52;
  uint64_t magnitude = std::isinf(value) ? largest(format) + 1
                                         : round_magnitude(format, is_negative, significand,
                                                           std::max(field, 1) - 1075, rounding);
  if (stays_finite) magnitude = std::min(magnitude, largest(format));
  return magnitude | (is_negative ? sign_bit(format) : 0);
}

uint64_t encode_integer(Format format, bool is_negative, uint64_t magnitude, Rounding rounding) {
  return round_magnitude(format, is_negative, magnitude, 0, rounding) |
         (is_negative ? sign_bit(format) : 0);
}

double flush_subnormal(Format format, double value) {
  return std::abs(value) < power_of_two(1 - bias(format)) ? std::copysign(0.0, value) : value;
}

double round_to_integer(double value, Rounding rounding) {
  switch (rounding) {
    case Rounding::toward_zero: return std::trunc(value);
    case Rounding::down: return std::floor(value);
    case Rounding::up: return std::ceil(value);
    case Rounding::nearest_away: return std::round(value);
    case Rounding::nearest_even: break;
  }
  return std::nearbyint(value);
}

}  // namespace kj::emulator::interpreter

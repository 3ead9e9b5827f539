#include "model/tensors/error_ratio.hpp"

#include <cmath>
#include <cstring>

#include "model/tensors/elements.hpp"

namespace kj {
namespace {

bool is_nan(std::complex<double> x) { return std::isnan(x.real()) || std::isnan(x.imag()); }
bool is_finite(std::complex<double> x) {
  return std::isfinite(x.real()) && std::isfinite(x.imag());
}
double ratio_if(bool is_right) { return is_right ? 0 : HUGE_VAL; }

// A size that the compiler knows saves a call for each element.
template <std::int64_t size = 16>
bool have_same_bits(const std::byte* one, const std::byte* other, std::int64_t bytes) {
  if constexpr (size > 1) {
    if (bytes < size) return have_same_bits<size / 2>(one, other, bytes);
  }
  return std::memcmp(one, other, size) == 0;
}

}  // namespace

double error_ratio(const Expected& expected, std::complex<double> number) {
  if (expected.rule == Expected::Rule::any) return 0;
  if (expected.rule == Expected::Rule::nan_or_infinity)
    return ratio_if(is_nan(number) || number == expected.value);
  if (is_nan(expected.value)) return ratio_if(is_nan(number));
  if (number == expected.value) return 0;
  if (!is_finite(number) || !is_finite(expected.value)) return HUGE_VAL;
  const std::complex<double> error = number - expected.value;
  const double ratio =
      (error.imag() == 0 ? std::abs(error.real()) : std::abs(error)) / expected.bound;
  return ratio >= 0 ? ratio : HUGE_VAL;
}

double error_ratio(const Expected& expected, DType dtype, const std::byte* element) {
  if (expected.rule == Expected::Rule::exact)
    return ratio_if(have_same_bits(expected.bits.data(), element, element_bytes(dtype)));
  return error_ratio(expected, read_number(dtype, element));
}

std::string expected_text(const Expected& expected, DType dtype) {
  if (expected.rule == Expected::Rule::exact) return element_text(dtype, expected.bits.data());
  if (expected.rule == Expected::Rule::any) return "any value";
  return (expected.rule == Expected::Rule::nan_or_infinity ? "nan or " : "") +
         number_text(expected.value, is_complex(dtype));
}

}  // namespace kj

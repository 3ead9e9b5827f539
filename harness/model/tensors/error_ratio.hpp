// The rule for one element.
#pragma once

#include <cstddef>
#include <string>

#include "kjudge/expected.hpp"

namespace kj {

/// The element's error over its bound: at most 1 if it is right, and never NaN. Where there is no
/// bound it is 0 or infinity.
double error_ratio(const Expected& expected, DType dtype, const std::byte* element);
/// The same for a number, under any rule but Rule::exact.
double error_ratio(const Expected& expected, std::complex<double> number);

std::string expected_text(const Expected& expected, DType dtype);

}  // namespace kj

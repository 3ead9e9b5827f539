// Single elements whose dtype is known only at run time.
#pragma once

#include <complex>
#include <cstddef>
#include <string>

#include "kjudge/case.hpp"

namespace kj {

std::complex<double> read_number(DType dtype, const std::byte* element);

/// The shortest text that tells the value from its neighbours.
std::string element_text(DType dtype, const std::byte* element);
std::string number_text(std::complex<double> value, bool as_complex);

/// Writes row-major `values` through the tensor's strides. Throws InvalidCase if elements that
/// share an address disagree.
void write_values(const Tensor& tensor, const std::vector<std::byte>& values);

/// In row-major order.
Values values_of(const Tensor& tensor);

/// `value` must be in the range of an integer dtype.
void write_number(DType dtype, std::complex<double> value, std::byte* element);

}  // namespace kj

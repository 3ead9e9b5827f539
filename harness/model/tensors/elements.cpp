#include "model/tensors/elements.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace kj {
namespace {

template <class T>
T load(const std::byte* element) {
  // Not every byte is a valid bool.
  std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T> value;
  std::memcpy(static_cast<void*>(&value), element, sizeof value);
  return static_cast<T>(value);
}

}  // namespace

std::complex<double> read_number(DType dtype, const std::byte* element) {
  return dispatch(storable_types, dtype, [&]<class T>() -> std::complex<double> {
    if constexpr (is_complex(dtype_of<T>)) {
      return load<T>(element);
    } else {
      return static_cast<double>(load<T>(element));
    }
  });
}

std::string number_text(std::complex<double> value, bool as_complex) {
  return as_complex ? fmt::format("[{}, {}]", value.real(), value.imag())
                    : fmt::format("{}", value.real());
}

std::string element_text(DType dtype, const std::byte* element) {
  if (dtype == DType::int64) return std::to_string(load<std::int64_t>(element));
  const std::complex<double> value = read_number(dtype, element);
  if (is_floating(dtype) && dtype != DType::float64)
    return fmt::format("{}", static_cast<float>(value.real()));
  return number_text(value, is_complex(dtype));
}

void write_values(const Tensor& tensor, const std::vector<std::byte>& values) {
  if (values.empty()) return;
  if (tensor.is_contiguous()) {
    std::memcpy(tensor.data, values.data(), values.size());
    return;
  }
  const std::int64_t size = element_bytes(tensor.dtype);
  Shape position(tensor.rank(), 0);
  const auto place = [&] { return tensor.bytes() + offset_of(position, tensor.strides) * size; };
  for (std::size_t at = 0; at < values.size(); at += size, kj::advance(position, tensor.shape)) {
    std::memcpy(place(), &values[at], size);
  }
  if (!may_overlap(tensor) && std::ranges::count(tensor.strides, 0) == 0) return;
  for (std::size_t at = 0; at < values.size(); at += size, kj::advance(position, tensor.shape)) {
    if (std::memcmp(place(), &values[at], size) == 0) continue;
    throw InvalidCase(fmt::format(
        "strides {} make element {} overlap another, but their values differ: {} and {}",
        to_string(tensor.strides), to_string(position), element_text(tensor.dtype, &values[at]),
        element_text(tensor.dtype, place())));
  }
}

Values values_of(const Tensor& tensor) {
  const std::int64_t size = element_bytes(tensor.dtype);
  auto values = std::make_shared<std::vector<std::byte>>(tensor.count() * size);
  if (tensor.is_contiguous()) {
    std::copy_n(tensor.bytes(), values->size(), values->data());
    return values;
  }
  Shape position(tensor.rank(), 0);
  for (std::size_t at = 0; at < values->size(); at += size, kj::advance(position, tensor.shape))
    std::memcpy(values->data() + at, tensor.bytes() + offset_of(position, tensor.strides) * size,
                size);
  return values;
}

void write_number(DType dtype, std::complex<double> value, std::byte* element) {
  dispatch(storable_types, dtype, [&]<class T>() {
    T stored;
    if constexpr (is_complex(dtype_of<T>)) {
      stored = T(value);
    } else {
      stored = static_cast<T>(value.real());
    }
    std::memcpy(element, &stored, sizeof stored);
  });
}

}  // namespace kj

// Elements as unsigned keys that order as argmin does, so that kernels differ only by element size.
#pragma once

#include <cstdint>
#include <kjudge/dtype.hpp>
#include <type_traits>

namespace argmin {

using Index = std::int64_t;

template <class Bits>
using Key = std::conditional_t<sizeof(Bits) == 8, std::uint64_t, std::uint32_t>;

/// Every NaN becomes 0, below all numbers, and both zeros get the same key.
template <class Bits>
class Order {
 public:
  explicit Order(kj::DType dtype)
      : dtype_(dtype),
        flip_(dtype == kj::DType::uint8 ? 0 : sign),
        negative_(kj::is_floating(dtype) ? sign : 0),
        largest_(static_cast<Key<Bits>>(largest_magnitude(dtype))) {}

  __host__ __device__ Key<Bits> operator()(Key<Bits> bits) const {
    if constexpr (sizeof(Bits) == 1) {
      return bits ^ flip_;
    } else {
      const Key<Bits> magnitude = bits & (sign - 1);
      const Key<Bits> key = (bits & negative_) != 0 ? sign - magnitude : bits ^ flip_;
      return magnitude > largest_ ? 0 : key;
    }
  }

  /// The keys of the four bytes in a word.
  __device__ std::uint32_t of_four(std::uint32_t bytes) const
    requires(sizeof(Bits) == 1)
  {
    return bytes ^ flip_ * 0x01010101;
  }

  __device__ kj::DType dtype() const { return dtype_; }

 private:
  static constexpr Key<Bits> sign = Key<Bits>{1} << (8 * sizeof(Bits) - 1);

  /// That of infinity, where there is one.
  static std::uint64_t largest_magnitude(kj::DType dtype) {
    if (dtype == kj::DType::float16) return 0x7c00;
    if (dtype == kj::DType::bfloat16) return 0x7f80;
    if (dtype == kj::DType::float32) return 0x7f800000;
    if (dtype == kj::DType::float64) return 0x7ff0000000000000;
    return sign - 1;
  }

  kj::DType dtype_;
  Key<Bits> flip_;
  Key<Bits> negative_;
  Key<Bits> largest_;
};

/// Calls `body(Bits{})` with the unsigned type as large as an element.
template <class Body>
void by_size(kj::DType dtype, const Body& body) {
  const Index bytes = kj::element_bytes(dtype);
  if (bytes == 1) return body(std::uint8_t{});
  if (bytes == 2) return body(std::uint16_t{});
  if (bytes == 4) return body(std::uint32_t{});
  body(std::uint64_t{});
}

}  // namespace argmin

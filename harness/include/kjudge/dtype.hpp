// Element types, and the step from a run-time dtype to a C++ type.
#pragma once

#include <dlpack/dlpack.h>

#include <algorithm>
#include <array>
#include <complex>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

#include "kjudge/float8.hpp"
#include "kjudge/short_float.hpp"

namespace kj {

/// Thrown by a solution to decline a case.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

enum class DType : std::uint8_t {
  float16,
  bfloat16,
  float32,
  float64,
  uint8,
  int8,
  int16,
  int32,
  int64,
  boolean,
  complex64,
  complex128,
  float8_e4m3fn,
  float8_e4m3fnuz,
  float8_e5m2,
  float8_e5m2fnuz,
  uint16,
  uint32
};

template <class... T>
struct Types {};

inline constexpr Types<float, double> float_types;
/// The real number types among `all_types`.
inline constexpr Types<Float16, BFloat16, float, double, std::uint8_t, std::int8_t, std::int16_t,
                       std::int32_t, std::int64_t>
    real_types;
/// Those that PyTorch has arithmetic for, which leaves out the float8 types, uint16 and uint32.
inline constexpr Types<Float16, BFloat16, float, double, std::uint8_t, std::int8_t, std::int16_t,
                       std::int32_t, std::int64_t, bool, std::complex<float>, std::complex<double>>
    all_types;
/// Every dtype, in the order of DType.
inline constexpr Types<Float16, BFloat16, float, double, std::uint8_t, std::int8_t, std::int16_t,
                       std::int32_t, std::int64_t, bool, std::complex<float>, std::complex<double>,
                       Float8E4M3, Float8E4M3Fnuz, Float8E5M2, Float8E5M2Fnuz, std::uint16_t,
                       std::uint32_t>
    storable_types;

struct DTypeInfo {
  DType dtype;
  std::string_view name;
  std::uint8_t dlpack_code;
  std::uint8_t bits;
};

inline constexpr std::uint8_t dlpack_bool = 6;  // kDLBool, which DLPack before 0.8 does not name

/// Those of `all_types`.
inline constexpr std::array<DTypeInfo, 12> dtypes{{
    {DType::float16, "float16", kDLFloat, 16},
    {DType::bfloat16, "bfloat16", kDLBfloat, 16},
    {DType::float32, "float32", kDLFloat, 32},
    {DType::float64, "float64", kDLFloat, 64},
    {DType::uint8, "uint8", kDLUInt, 8},
    {DType::int8, "int8", kDLInt, 8},
    {DType::int16, "int16", kDLInt, 16},
    {DType::int32, "int32", kDLInt, 32},
    {DType::int64, "int64", kDLInt, 64},
    {DType::boolean, "bool", dlpack_bool, 8},
    {DType::complex64, "complex64", kDLComplex, 64},
    {DType::complex128, "complex128", kDLComplex, 128},
}};

/// Those of `storable_types`. The codes of the float8 types are from DLPack 1.1.
inline constexpr std::array<DTypeInfo, 18> storable_dtypes = [] {
  std::array<DTypeInfo, 18> all{};
  std::copy(dtypes.begin(), dtypes.end(), all.begin());
  all[12] = {DType::float8_e4m3fn, "float8_e4m3fn", 10, 8};
  all[13] = {DType::float8_e4m3fnuz, "float8_e4m3fnuz", 11, 8};
  all[14] = {DType::float8_e5m2, "float8_e5m2", 12, 8};
  all[15] = {DType::float8_e5m2fnuz, "float8_e5m2fnuz", 13, 8};
  all[16] = {DType::uint16, "uint16", kDLUInt, 16};
  all[17] = {DType::uint32, "uint32", kDLUInt, 32};
  return all;
}();

constexpr const DTypeInfo& info(DType dtype) {
  return storable_dtypes[static_cast<std::size_t>(dtype)];
}
constexpr bool is_float8(DType dtype) {
  return dtype >= DType::float8_e4m3fn && dtype <= DType::float8_e5m2fnuz;
}
constexpr std::int64_t element_bytes(DType dtype) { return info(dtype).bits / 8; }
constexpr bool is_complex(DType dtype) { return info(dtype).dlpack_code == kDLComplex; }
constexpr bool is_floating(DType dtype) {
  return info(dtype).dlpack_code == kDLFloat || info(dtype).dlpack_code == kDLBfloat ||
         is_float8(dtype);
}
inline std::string to_string(DType dtype) { return std::string(info(dtype).name); }

constexpr DLDataType to_dlpack(DType dtype) {
  return {info(dtype).dlpack_code, info(dtype).bits, 1};
}

inline DType from_dlpack(DLDataType type) {
  for (const DTypeInfo& known : storable_dtypes) {
    if (known.dlpack_code == type.code && known.bits == type.bits) return known.dtype;
  }
  throw Unsupported("unknown DLPack data type");
}

namespace detail {
template <class T, class... All>
consteval DType position_of(Types<All...> /*types*/) {
  static_assert((std::is_same_v<T, All> || ...), "not the type of any dtype");
  constexpr std::array<bool, sizeof...(All)> same{std::is_same_v<T, All>...};
  std::size_t position = 0;
  while (!same[position]) ++position;
  return static_cast<DType>(position);
}
}  // namespace detail

template <class T>
inline constexpr DType dtype_of = detail::position_of<std::remove_const_t<T>>(storable_types);

/// Returns `body.template operator()<T>()` for the T among `types` that `dtype` names, and throws
/// Unsupported if none does:  kj::dispatch(kj::float_types, x.dtype, [&]<class T>() { ... });
template <class First, class... Rest, class Body>
decltype(auto) dispatch(Types<First, Rest...> /*types*/, DType dtype, const Body& body) {
  if (dtype == dtype_of<First>) return body.template operator()<First>();
  if constexpr (sizeof...(Rest) > 0) {
    return dispatch(Types<Rest...>{}, dtype, body);
  } else {
    throw Unsupported("dtype " + to_string(dtype) + " is not handled");
  }
}

}  // namespace kj

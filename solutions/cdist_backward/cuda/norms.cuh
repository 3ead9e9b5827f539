// Each norm's term as weight(g, d) * slope(delta, ...): the weight is found once for a pair of
// points, the slope for every coordinate. Where that split leaves the range of the dtype the term
// comes out infinite or NaN, and Side::finish sums that element again with care.
#pragma once

#include <cmath>
#include <limits>
#include <type_traits>

#include "norm.hpp"

namespace cdist {

__device__ __forceinline__ float inverse_root(float x) { return rsqrtf(x); }
__device__ __forceinline__ double inverse_root(double x) { return rsqrt(x); }

__device__ __forceinline__ float power(float x, float exponent) {
  return exp2f(exponent * log2f(x));
}
/// Long enough to hide a call, and inlined it would be compiled dozens of times.
inline __device__ __noinline__ double power(double x, double exponent) {
  return exp2(exponent * log2(x));
}

/// `value` where the positive `test` is a normal number, and otherwise NaN.
template <class T>
__device__ __forceinline__ T if_normal(T test, T value) {
  using Limits = std::numeric_limits<T>;
  return test >= Limits::min() && test <= Limits::max() ? value : Limits::quiet_NaN();
}

template <class T>
__device__ __forceinline__ T weight(Norm norm, T g, T d) {
  if (norm == Norm::one) return g;
  if (d == 0) return 0;
  if (norm == Norm::infinity || norm == Norm::general) return g;
  T divisor = d;
  if (norm == Norm::half || norm == Norm::three_halves) divisor = sqrt(d);
  if (norm == Norm::half) return g * divisor;
  if (norm == Norm::three) divisor = if_normal(d * d, d * d);
  return g / divisor;
}

/// `w` is the weight, and `exponent` is p - 1.
template <Norm norm, class T>
__device__ __forceinline__ T slope(T delta, T w, T d, T exponent) {
  const T size = fabs(delta);
  if constexpr (norm == Norm::half) {
    return delta == 0 ? 0 : copysign(inverse_root(size), delta);
  } else if constexpr (norm == Norm::one) {
    return copysign(static_cast<T>(delta != 0), delta);
  } else if constexpr (norm == Norm::three_halves) {
    return delta == 0 ? 0 : delta * inverse_root(size);
  } else if constexpr (norm == Norm::two) {
    return delta;
  } else if constexpr (norm == Norm::three) {
    return delta * size;
  } else if constexpr (norm == Norm::infinity) {
    return copysign(static_cast<T>(size == d), delta);
  } else {
    if (delta == 0 || w == 0) return 0;
    const T ratio = size / d;
    return copysign(if_normal(ratio, power(ratio, exponent)), delta);
  }
}

__host__ __device__ constexpr bool slope_reads_distance(Norm norm) {
  return norm == Norm::infinity || norm == Norm::general;
}

template <Norm norm>
using Known = std::integral_constant<Norm, norm>;

/// Calls `body(Known<norm>())`. All threads branch alike, so a kernel wraps only its inner loop in
/// this, and the rest of it is compiled once for all norms.
template <class Body>
__device__ __forceinline__ void with_norm(Norm norm, const Body& body) {
  if (norm == Norm::two) return body(Known<Norm::two>());
  if (norm == Norm::one) return body(Known<Norm::one>());
  if (norm == Norm::infinity) return body(Known<Norm::infinity>());
  if (norm == Norm::half) return body(Known<Norm::half>());
  if (norm == Norm::three_halves) return body(Known<Norm::three_halves>());
  if (norm == Norm::three) return body(Known<Norm::three>());
  return body(Known<Norm::general>());
}

}  // namespace cdist

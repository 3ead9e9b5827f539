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

/// Here and below, `exponent` is p - 1.
template <class T>
__device__ __forceinline__ T weight(Norm norm, T g, T d, T exponent) {
  if (norm == Norm::one) return g;
  if (d == 0) return 0;
  if (norm == Norm::infinity || norm == Norm::general) return g;
  T divisor = d;
  if (norm != Norm::two) {
    divisor = norm == Norm::whole ? T{1} : sqrt(d);
    if (exponent < 0) return g * divisor;
#pragma unroll 1
    for (int left = static_cast<int>(exponent); left > 0; --left) divisor *= d;
    divisor = if_normal(divisor, divisor);
  }
  return g / divisor;
}

/// A difference, with the weight and the distance of its pair of points.
template <class T>
struct Term {
  T delta, w, d;
};

/// Of a whole or half-odd p, only that of the family's least: 3 or 0.5.
template <Norm norm, class T>
__device__ __forceinline__ T slope(const Term<T>& term, T exponent) {
  const T delta = term.delta;
  const T size = fabs(delta);
  if constexpr (norm == Norm::one) {
    return copysign(static_cast<T>(delta != 0), delta);
  } else if constexpr (norm == Norm::two) {
    return delta;
  } else if constexpr (norm == Norm::whole) {
    return delta * size;
  } else if constexpr (norm == Norm::half_odd) {
    return delta == 0 ? 0 : copysign(inverse_root(size), delta);
  } else if constexpr (norm == Norm::infinity) {
    return copysign(static_cast<T>(size == term.d), delta);
  } else {
    if (delta == 0 || term.w == 0) return 0;
    const T ratio = size / term.d;
    return copysign(if_normal(ratio, power(ratio, exponent)), delta);
  }
}

/// Calls `use(n, slope)` for `term(n)` with each n below `count`, in order. A whole or half-odd p
/// takes further factors of abs delta, in one loop for all the terms.
template <Norm norm, int count, class T, class TermOf, class Use>
__device__ __forceinline__ void for_slopes(T exponent, const TermOf& term, const Use& use) {
  if constexpr (norm == Norm::whole || norm == Norm::half_odd) {
    T deltas[count], slopes[count];
#pragma unroll
    for (int n = 0; n < count; ++n) {
      const Term<T> each = term(n);
      deltas[n] = each.delta;
      slopes[n] = slope<norm>(each, exponent);
    }
    const int factors = static_cast<int>(exponent + 1) - (norm == Norm::whole ? 3 : 0);
#pragma unroll 1
    for (int left = factors; left > 0; --left) {
#pragma unroll
      for (int n = 0; n < count; ++n) slopes[n] *= fabs(deltas[n]);
    }
#pragma unroll
    for (int n = 0; n < count; ++n) use(n, slopes[n]);
  } else {
#pragma unroll
    for (int n = 0; n < count; ++n) use(n, slope<norm>(term(n), exponent));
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
  if (norm == Norm::whole) return body(Known<Norm::whole>());
  if (norm == Norm::half_odd) return body(Known<Norm::half_odd>());
  return body(Known<Norm::general>());
}

}  // namespace cdist

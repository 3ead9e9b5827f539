// Each norm's term as weight(g, d) * slope(delta, ...): the weight is found once for a pair of
// points, the slope for every coordinate. Where that split leaves the range of the dtype, the term
// must come out infinite or NaN, which sends the work to the scalar code.
#if defined(CDIST_NORMS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CDIST_NORMS_INL
#undef CDIST_NORMS_INL
#else
#define CDIST_NORMS_INL
#endif

#include <hwy/contrib/math/math-inl.h>

#include <limits>
#include <type_traits>

#include "vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cdist::HWY_NAMESPACE {

/// 2 / sqrt(x), and 0 where x is 0. May be infinite where x is denormal.
template <class T>
HWY_INLINE Vec<T> twice_inverse_root(Vec<T> x) {
  // Only x86's estimate has the 11 bits that one Newton step needs.
  if constexpr (std::is_same_v<T, float> && HWY_ARCH_X86 && is_tuned_target) {
    const Vec<T> guess = unless_zero(x, hn::ApproximateReciprocalSqrt(x));
    return hn::Mul(guess, hn::NegMulAdd(hn::Mul(x, guess), guess, all<T>(3)));
  } else {
    return unless_zero(x, hn::Div(all<T>(2), hn::Sqrt(x)));
  }
}

/// A vector of differences, with the weights and distances of their pairs of points.
template <class T>
struct Pair {
  Vec<T> delta, w, d;
};

struct NormDefaults {
  static constexpr bool weight_reads_distance = true;
  static constexpr bool slope_reads_distance = false;
  /// So few operations for a term that the latency of the sum would be the limit.
  static constexpr bool is_light = false;
  /// It has `slopes` in place of `slope`.
  static constexpr bool makes_slopes_together = false;
};

template <class T>
struct Half : NormDefaults {
  static HWY_INLINE Vec<T> weight(Vec<T> g, Vec<T> d) {
    return hn::Mul(g, hn::Mul(hn::Sqrt(d), all<T>(0.5)));
  }
  static HWY_INLINE Vec<T> slope(Vec<T> delta, Vec<T> /*d*/) {
    return hn::CopySignToAbs(twice_inverse_root<T>(hn::Abs(delta)), delta);
  }
};

template <class T>
struct One : NormDefaults {
  static constexpr bool weight_reads_distance = false;
  static constexpr bool is_light = is_tuned_target;

  static HWY_INLINE Vec<T> weight(Vec<T> g, Vec<T> /*d*/) { return hn::Mul(g, all<T>(0.5)); }
  /// `delta` is never -0.
  static HWY_INLINE Vec<T> slope(Vec<T> delta, Vec<T> /*d*/) {
#if HWY_TARGET == HWY_AVX2
    // The bits of 2.0f, negated as an integer, are those of -2.0f: one instruction does it all.
    if constexpr (std::is_same_v<T, float>) {
      const __m256i two = _mm256_castps_si256(all<T>(2).raw);
      return {_mm256_castsi256_ps(_mm256_sign_epi32(two, _mm256_castps_si256(delta.raw)))};
    }
#endif
    return unless_zero(delta, hn::CopySignToAbs(all<T>(2), delta));
  }
};

template <class T>
struct ThreeHalves : NormDefaults {
  static HWY_INLINE Vec<T> weight(Vec<T> g, Vec<T> d) {
    return unless_zero(d, hn::Div(g, hn::Mul(hn::Sqrt(d), all<T>(2))));
  }
  static HWY_INLINE Vec<T> slope(Vec<T> delta, Vec<T> /*d*/) {
    return hn::Mul(delta, twice_inverse_root<T>(hn::Abs(delta)));
  }
};

template <class T>
struct Two : NormDefaults {
  static constexpr bool is_light = is_tuned_target;

  static HWY_INLINE Vec<T> weight(Vec<T> g, Vec<T> d) { return unless_zero(d, hn::Div(g, d)); }
  static HWY_INLINE Vec<T> slope(Vec<T> delta, Vec<T> /*d*/) { return delta; }
};

template <class T>
struct Three : NormDefaults {
  static HWY_INLINE Vec<T> weight(Vec<T> g, Vec<T> d) {
    const Vec<T> square = hn::Mul(d, d);
    const auto is_normal =
        hn::And(hn::Ge(square, all<T>(std::numeric_limits<T>::min())), hn::IsFinite(square));
    return unless_zero(d, hn::Div(g, hn::IfThenElseZero(is_normal, square)));
  }
  static HWY_INLINE Vec<T> slope(Vec<T> delta, Vec<T> /*d*/) {
    return hn::Mul(delta, hn::Abs(delta));
  }
};

template <class T>
struct Infinity : NormDefaults {
  static constexpr bool slope_reads_distance = true;

  static HWY_INLINE Vec<T> weight(Vec<T> g, Vec<T> d) { return unless_zero(d, g); }
  static HWY_INLINE Vec<T> slope(Vec<T> delta, Vec<T> d) {
    // Where delta is d or -d, this swaps the bits of d for those of 1 and keeps the sign.
    const Vec<T> sign = hn::Xor(delta, hn::Xor(d, all<T>(1)));
    return hn::IfThenElseZero(hn::Eq(hn::Abs(delta), d), sign);
  }
};

template <class T>
struct General : NormDefaults {
  static constexpr bool slope_reads_distance = true;
  static constexpr bool makes_slopes_together = true;

  static HWY_INLINE Vec<T> weight(Vec<T> g, Vec<T> d) { return unless_zero(d, g); }

  /// The slopes of a whole step. A power is a long chain, so each link is made for all of them
  /// before the next. Not inlined, as it would be compiled dozens of times.
  template <Index count>
  static HWY_NOINLINE void slopes(const Pair<T> (&pairs)[count], T exponent, Vec<T> (&to)[count]) {
    const Tag<T> tag;
    // Just past where the exponential reaches 0 and infinity.
    constexpr double lowest = sizeof(T) == 4 ? -105 : -750;
    constexpr double highest = sizeof(T) == 4 ? 89 : 710;
    Vec<T> ratios[count], powers[count];
    unrolled<count>([&](Index n) HWY_ATTR {
      ratios[n] = in_register(hn::Div(hn::Abs(pairs[n].delta), pairs[n].d));
    });
    unrolled<count>([&](Index n) HWY_ATTR { powers[n] = in_register(hn::Log(tag, ratios[n])); });
    unrolled<count>([&](Index n) HWY_ATTR {
      const auto is_normal = hn::And(hn::Ge(ratios[n], all<T>(std::numeric_limits<T>::min())),
                                     hn::IsFinite(ratios[n]));
      const Vec<T> logarithm = hn::Mul(hn::Set(tag, exponent), powers[n]);
      const Vec<T> bounded = hn::Clamp(logarithm, all<T>(lowest), all<T>(highest));
      powers[n] = in_register(hn::IfThenElse(is_normal, bounded, all<T>(highest)));
    });
    unrolled<count>([&](Index n) HWY_ATTR { powers[n] = in_register(hn::Exp(tag, powers[n])); });
    unrolled<count>([&](Index n) HWY_ATTR {
      const Pair<T>& pair = pairs[n];
      to[n] =
          unless_zero(pair.w, unless_zero(pair.delta, hn::CopySignToAbs(powers[n], pair.delta)));
    });
  }
};

/// Calls `use(n, slope, w)` for `pair(n)` with each n below `count`, in order.
template <class Rule, Index count, class T, class PairOf, class Use>
HWY_INLINE void for_slopes(T exponent, const PairOf& pair, const Use& use) {
  if constexpr (Rule::makes_slopes_together) {
    Pair<T> pairs[count];
    Vec<T> slopes[count];
    unrolled<count>([&](Index n) HWY_ATTR { pairs[n] = pair(n); });
    Rule::slopes(pairs, exponent, slopes);
    unrolled<count>([&](Index n) HWY_ATTR { use(n, slopes[n], pairs[n].w); });
  } else {
    unrolled<count>([&](Index n) HWY_ATTR {
      const auto [delta, w, d] = pair(n);
      use(n, Rule::slope(delta, d), w);
    });
  }
}

}  // namespace cdist::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

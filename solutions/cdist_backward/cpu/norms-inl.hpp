// Each norm's term as weight(g, d) * slope(delta, ...): the weight is found once for a pair of
// points, the slope for every coordinate. Where that split leaves the range of the dtype, the term
// must come out infinite or NaN, which sends the work to a more careful kernel.
#if defined(CDIST_NORMS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CDIST_NORMS_INL
#undef CDIST_NORMS_INL
#else
#define CDIST_NORMS_INL
#endif

#include <limits>
#include <type_traits>

#include "power-inl.hpp"
#include "vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cdist::HWY_NAMESPACE {

// Only x86's estimate has the 11 bits that one Newton step needs.
template <class T>
inline constexpr bool estimates_roots = std::is_same_v<T, float> && HWY_ARCH_X86 && is_tuned_target;

/// 2 / sqrt(x), and 0 where x is 0. May be infinite where x is denormal.
template <class T>
HWY_INLINE Vec<T> twice_inverse_root(Vec<T> x) {
  if constexpr (estimates_roots<T>) {
    const Vec<T> guess = unless_zero(x, hn::ApproximateReciprocalSqrt(x));
    return hn::Mul(guess, hn::NegMulAdd(hn::Mul(x, guess), guess, all<T>(3)));
  } else {
    return unless_zero(x, hn::Div(all<T>(2), hn::Sqrt(x)));
  }
}

/// A vector of differences, with the weights and the `measure` of their pairs of points.
template <class T>
struct Pair {
  Vec<T> delta, w, d;
};

/// A rule is made from p - 1.
template <class T>
struct NormDefaults {
  explicit NormDefaults(T /*exponent*/) {}

  /// What the slope needs of a distance.
  static HWY_INLINE Vec<T> measure(Vec<T> d) { return d; }

  static constexpr bool weight_reads_distance = true;
  static constexpr bool slope_reads_distance = false;
  /// So few operations for a term that the latency of the sum would be the limit.
  static constexpr bool is_light = false;
  /// It has `slopes` in place of `slope`.
  static constexpr bool makes_slopes_together = false;
};

template <class T>
struct Half : NormDefaults<T> {
  using NormDefaults<T>::NormDefaults;
  static HWY_INLINE Vec<T> weight(Vec<T> g, Vec<T> d) {
    return hn::Mul(g, hn::Mul(hn::Sqrt(d), all<T>(0.5)));
  }
  static HWY_INLINE Vec<T> slope(Vec<T> delta, Vec<T> /*d*/) {
    return hn::CopySignToAbs(twice_inverse_root<T>(hn::Abs(delta)), delta);
  }
};

template <class T>
struct One : NormDefaults<T> {
  using NormDefaults<T>::NormDefaults;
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
struct Two : NormDefaults<T> {
  using NormDefaults<T>::NormDefaults;
  static constexpr bool is_light = is_tuned_target;

  static HWY_INLINE Vec<T> weight(Vec<T> g, Vec<T> d) { return unless_zero(d, hn::Div(g, d)); }
  static HWY_INLINE Vec<T> slope(Vec<T> delta, Vec<T> /*d*/) { return delta; }
};

/// The power of a whole or half-odd p is a first factor, and then some more of abs delta.
template <class T, bool is_whole>
class Multiplied : public NormDefaults<T> {
 public:
  static constexpr bool makes_slopes_together = true;

  explicit Multiplied(T exponent)
      : NormDefaults<T>(exponent), factors_(static_cast<int>(exponent) - (is_whole ? 2 : 0)) {}

  [[nodiscard]] HWY_INLINE Vec<T> weight(Vec<T> g, Vec<T> d) const {
    Vec<T> power = is_whole ? hn::Mul(d, d) : hn::Mul(hn::Sqrt(d), all<T>(scale));
    for (int left = factors_; left > 0; --left) power = hn::Mul(power, d);
    const auto is_normal =
        hn::And(hn::Ge(power, all<T>(scale * std::numeric_limits<T>::min())), hn::IsFinite(power));
    return unless_zero(d, hn::Div(g, hn::IfThenElseZero(is_normal, power)));
  }

  template <Index count>
  HWY_INLINE void slopes(const Pair<T> (&pairs)[count], Vec<T> (&to)[count]) const {
    Vec<T> sizes[count];
    unrolled<count>([&](Index n) HWY_ATTR {
      const Vec<T> delta = pairs[n].delta;
      sizes[n] = hn::Abs(delta);
      if constexpr (is_whole) {
        to[n] = hn::Mul(delta, sizes[n]);
      } else if constexpr (estimates_roots<T>) {
        to[n] = hn::Mul(delta, twice_inverse_root<T>(sizes[n]));
      } else {
        to[n] = hn::CopySignToAbs(hn::Sqrt(sizes[n]), delta);
      }
    });
#pragma GCC unroll 1
    for (int left = factors_; left > 0; --left)
      unrolled<count>([&](Index n) HWY_ATTR { to[n] = hn::Mul(to[n], sizes[n]); });
  }

 private:
  static constexpr double scale = !is_whole && estimates_roots<T> ? 2 : 1;  // Of the slopes.
  int factors_;
};

template <class T>
struct Infinity : NormDefaults<T> {
  using NormDefaults<T>::NormDefaults;
  static constexpr bool slope_reads_distance = true;

  static HWY_INLINE Vec<T> weight(Vec<T> g, Vec<T> d) { return unless_zero(d, g); }
  static HWY_INLINE Vec<T> slope(Vec<T> delta, Vec<T> d) {
    // Where delta is d or -d, this swaps the bits of d for those of 1 and keeps the sign.
    const Vec<T> sign = hn::Xor(delta, hn::Xor(d, all<T>(1)));
    return hn::IfThenElseZero(hn::Eq(hn::Abs(delta), d), sign);
  }
};

/// Raises abs delta / d, which stays in range where the two powers would not.
template <class T>
class General : public NormDefaults<T> {
 public:
  static constexpr bool slope_reads_distance = true;
  static constexpr bool makes_slopes_together = true;

  explicit General(T exponent) : NormDefaults<T>(exponent), power_(exponent) {}

  static HWY_INLINE Vec<T> weight(Vec<T> g, Vec<T> d) { return unless_zero(d, g); }
  /// 0 where it would be denormal.
  static HWY_INLINE Vec<T> measure(Vec<T> d) {
    const Vec<T> inverse = hn::Div(all<T>(1), d);
    return hn::IfThenElseZero(hn::Ge(inverse, all<T>(std::numeric_limits<T>::min())), inverse);
  }

  template <Index count>
  HWY_INLINE void slopes(const Pair<T> (&pairs)[count], Vec<T> (&to)[count]) const {
    unrolled<count>([&](Index n)
                        HWY_ATTR { to[n] = hn::Mul(hn::Abs(pairs[n].delta), pairs[n].d); });
    power_.raise(to);
    unrolled<count>([&](Index n) HWY_ATTR {
      const Pair<T>& pair = pairs[n];
      to[n] = unless_zero(pair.w, unless_zero(pair.delta, hn::CopySignToAbs(to[n], pair.delta)));
    });
  }

 private:
  Power<T> power_;
};

/// Calls `use(n, slope, w)` for `pair(n)` with each n below `count`, in order.
template <class T, Index count, class Rule, class PairOf, class Use>
HWY_INLINE void for_slopes(const Rule& rule, const PairOf& pair, const Use& use) {
  if constexpr (Rule::makes_slopes_together) {
    Pair<T> pairs[count];
    Vec<T> slopes[count];
    unrolled<count>([&](Index n) HWY_ATTR { pairs[n] = pair(n); });
    rule.slopes(pairs, slopes);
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

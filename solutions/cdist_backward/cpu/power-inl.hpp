// A vector power, as exp2(exponent * log2(x)). The logarithm is good to 3.5 epsilon and the
// exponential to 2, which the statement's bound allows. The polynomials are Chebyshev fits.
#if defined(CDIST_POWER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CDIST_POWER_INL
#undef CDIST_POWER_INL
#else
#define CDIST_POWER_INL
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

#include "vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cdist::HWY_NAMESPACE {

template <class T>
class Power {
 public:
  explicit Power(T exponent) : exponent_(exponent / static_cast<T>(log_unit)) {
    // Beyond these the power is 0 or infinite. An exponent of 0 is p = 1, and never gets here.
    const auto [low, high] = std::minmax(
        {-(bias + headroom) * log_unit / exponent, (bias + 1 - headroom) * log_unit / exponent});
    least_ = static_cast<T>(low);
    most_ = static_cast<T>(high);
  }

  /// Replaces each x, which is not negative. The power of one that is not well within the normal
  /// numbers is NaN, and one near the top of the range is infinite. The chain is long, so each
  /// link is made for all the vectors before the next.
  template <Index count>
  HWY_INLINE void raise(Vec<T> (&x)[count]) const {
    const Tag<T> tag;
    const hn::RebindToSigned<Tag<T>> bits;
    Vec<T> rounded[count], fraction[count];
    unrolled<count>([&](Index n) HWY_ATTR { x[n] = in_register(logarithm(x[n])); });
    unrolled<count>([&](Index n) HWY_ATTR {
      // The sum keeps no fraction, and has the exponent field of a power of 2 in its low bits.
      const Vec<T> shifter = all<T>(1.5 * log_unit + bias + headroom);
      const Vec<T> bounded = hn::Clamp(x[n], hn::Set(tag, least_), hn::Set(tag, most_));
      const auto is_abnormal = hn::Gt(hn::Abs(x[n]), all<T>((bias - 1.5) * log_unit));
      rounded[n] = hn::MulAdd(bounded, hn::Set(tag, exponent_), shifter);
      fraction[n] = hn::MulAdd(bounded, hn::Set(tag, exponent_), hn::Sub(shifter, rounded[n]));
      fraction[n] = in_register(hn::Or(fraction[n], hn::VecFromMask(tag, is_abnormal)));
    });
    unrolled<count>([&](Index n) HWY_ATTR {
      const auto scale = hn::ShiftLeft<fraction_bits>(hn::BitCast(bits, rounded[n]));
      x[n] = hn::Mul(polynomial(fraction[n], exp2_terms(), 1.0 / (Bits{1} << headroom)),
                     hn::BitCast(tag, scale));
    });
  }

 private:
  using Bits = hwy::MakeSigned<T>;
  static constexpr int fraction_bits = std::numeric_limits<T>::digits - 1;
  static constexpr int bias = std::numeric_limits<T>::max_exponent - 1;
  /// Powers of 2 are made this many binades too large, so that the product can be denormal.
  static constexpr int headroom = fraction_bits + 3;
  /// Logarithms count in the exponent field's own unit, which saves a shift.
  static constexpr double log_unit = static_cast<double>(Bits{1} << fraction_bits);

  /// log2((1 + s) / (1 - s)) / s in powers of s^2, highest first.
  static constexpr auto log2_terms() {
    if constexpr (sizeof(T) == 4) {
      return std::array{0.5957596069003719, 0.9615889466940781, 2.8853904219618327};
    } else {
      return std::array{0.2429160853987535, 0.2614442493522915, 0.32061638813224547,
                        0.4121984020482752, 0.5770780172463286, 0.9617966939243345,
                        2.885390081777927};
    }
  }

  /// 2^f from -1/2 to 1/2.
  static constexpr auto exp2_terms() {
    if constexpr (sizeof(T) == 4) {
      return std::array{0.0013390863364671234, 0.009676031918322054, 0.05550357114219078,
                        0.2402210748530834,    0.6931471880262288,   1.0000000754548972};
    } else {
      return std::array{7.072585949269223e-09,
                        1.0208690299958306e-07,
                        1.321544258792169e-06,
                        1.5252657260200837e-05,
                        0.0001540353044173605,
                        0.0013333558230164974,
                        0.009618129107606888,
                        0.05550410866444772,
                        0.24022650695910097,
                        0.69314718055995,
                        1.0};
    }
  }

  template <std::size_t count>
  static HWY_INLINE Vec<T> polynomial(Vec<T> x, const std::array<double, count>& terms,
                                      double scale) {
    Vec<T> sum = all<T>(scale * terms[0]);
#pragma GCC unroll 16
    for (std::size_t n = 1; n < count; ++n) sum = hn::MulAdd(sum, x, all<T>(scale * terms[n]));
    return sum;
  }

  /// Splits x into a power of 2 and a factor within sqrt(2) of 1.
  static HWY_INLINE Vec<T> logarithm(Vec<T> x) {
    const Tag<T> tag;
    const hn::RebindToSigned<Tag<T>> bits;
    constexpr auto lowest_factor = std::bit_cast<Bits>(std::numbers::sqrt2_v<T> / 2);
    const auto whole = hn::And(hn::Sub(hn::BitCast(bits, x), hn::Set(bits, lowest_factor)),
                               hn::Set(bits, -(Bits{1} << fraction_bits)));
    const Vec<T> factor = hn::BitCast(tag, hn::Sub(hn::BitCast(bits, x), whole));
    const Vec<T> s = hn::Div(hn::Sub(factor, all<T>(1)), hn::Add(factor, all<T>(1)));
    return hn::MulAdd(s, polynomial(hn::Mul(s, s), log2_terms(), log_unit),
                      hn::ConvertTo(tag, whole));
  }

  T exponent_, least_, most_;
};

}  // namespace cdist::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

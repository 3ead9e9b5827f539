// One complex number from each of several lines, as a vector of real and one of imaginary parts.
#if defined(IRFFT2_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef IRFFT2_LANES_INL
#undef IRFFT2_LANES_INL
#else
#define IRFFT2_LANES_INL
#endif

#include <hwy/highway.h>

#include <array>
#include <complex>

#include "block.hpp"

HWY_BEFORE_NAMESPACE();
namespace irfft2::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::CappedTag<T, panel_lanes<T>>;
template <class T>
using Vector = hn::Vec<Tag<T>>;
template <class T>
inline constexpr Index lanes = hn::MaxLanes(Tag<T>());

/// Declare these, and arrays of vectors, with braces. An implicit constructor is compiled without
/// the target's options, and so cannot inline that of a NEON vector.
template <class T>
struct Lanes {
  Vector<T> re, im;
};

/// Lanes in memory.
template <class T>
struct alignas(sizeof(T) * lanes<T>) Element {
  std::array<T, lanes<T>> re, im;

  [[nodiscard]] HWY_INLINE Lanes<T> get() const {
    return {hn::Load(Tag<T>(), re.data()), hn::Load(Tag<T>(), im.data())};
  }
  HWY_INLINE void set(Lanes<T> value) {
    hn::Store(value.re, Tag<T>(), re.data());
    hn::Store(value.im, Tag<T>(), im.data());
  }
  HWY_INLINE void put(Index lane, std::complex<T> value) {
    re[lane] = value.real();
    im[lane] = value.imag();
  }
};

/// A line as two arrays, each with a vector of room after it.
template <class T>
struct SplitLine {
  T *re, *im;

  [[nodiscard]] HWY_INLINE Lanes<T> get(Index l) const {
    return {hn::LoadU(Tag<T>(), re + l), hn::LoadU(Tag<T>(), im + l)};
  }
  HWY_INLINE void set(Index l, Lanes<T> value) const {
    hn::StoreU(value.re, Tag<T>(), re + l);
    hn::StoreU(value.im, Tag<T>(), im + l);
  }
  HWY_INLINE void put(Index l, T real, T imaginary) const {
    re[l] = real;
    im[l] = imaginary;
  }
};

template <class T>
HWY_INLINE Vector<T> splat(double value) {
  return hn::Set(Tag<T>(), static_cast<T>(value));
}
template <class T>
HWY_INLINE Lanes<T> zero() {
  return {hn::Zero(Tag<T>()), hn::Zero(Tag<T>())};
}
template <class T>
HWY_INLINE Lanes<T> plus(Lanes<T> a, Lanes<T> b) {
  return {hn::Add(a.re, b.re), hn::Add(a.im, b.im)};
}
template <class T>
HWY_INLINE Lanes<T> minus(Lanes<T> a, Lanes<T> b) {
  return {hn::Sub(a.re, b.re), hn::Sub(a.im, b.im)};
}
/// a + i·b
template <class T>
HWY_INLINE Lanes<T> plus_i(Lanes<T> a, Lanes<T> b) {
  return {hn::Sub(a.re, b.im), hn::Add(a.im, b.re)};
}
/// a - i·b
template <class T>
HWY_INLINE Lanes<T> minus_i(Lanes<T> a, Lanes<T> b) {
  return {hn::Add(a.re, b.im), hn::Sub(a.im, b.re)};
}
template <class T>
HWY_INLINE Lanes<T> scaled(Vector<T> factor, Lanes<T> a) {
  return {hn::Mul(factor, a.re), hn::Mul(factor, a.im)};
}
/// a + factor·b
template <class T>
HWY_INLINE Lanes<T> plus_scaled(Lanes<T> a, Vector<T> factor, Lanes<T> b) {
  return {hn::MulAdd(factor, b.re, a.re), hn::MulAdd(factor, b.im, a.im)};
}
/// a - factor·b
template <class T>
HWY_INLINE Lanes<T> minus_scaled(Lanes<T> a, Vector<T> factor, Lanes<T> b) {
  return {hn::NegMulAdd(factor, b.re, a.re), hn::NegMulAdd(factor, b.im, a.im)};
}
template <class T>
HWY_INLINE Lanes<T> times(Lanes<T> a, Lanes<T> b) {
  return {hn::NegMulAdd(a.im, b.im, hn::Mul(a.re, b.re)),
          hn::MulAdd(a.re, b.im, hn::Mul(a.im, b.re))};
}
template <class T>
HWY_INLINE Lanes<T> times(Lanes<T> a, const std::complex<T>& factor) {
  return times(a, Lanes<T>{hn::Set(Tag<T>(), factor.real()), hn::Set(Tag<T>(), factor.imag())});
}
template <class T>
HWY_INLINE Lanes<T> times(Lanes<T> a, const Element<T>& factors) {
  return times(a, factors.get());
}
template <class T>
HWY_INLINE Lanes<T> conjugate(Lanes<T> a) {
  return {a.re, hn::Neg(a.im)};
}

/// Adjacent numbers of one line, times `scale`.
template <class T>
HWY_INLINE Lanes<T> load_scaled(const std::complex<T>* from, T scale) {
  Lanes<T> value{};
  hn::LoadInterleaved2(Tag<T>(), reinterpret_cast<const T*>(from), value.re, value.im);
  return scaled(hn::Set(Tag<T>(), scale), value);
}
/// Their conjugates, last first.
template <class T>
HWY_INLINE Lanes<T> mirrored(Lanes<T> a) {
  return {hn::Reverse(Tag<T>(), a.re), hn::Neg(hn::Reverse(Tag<T>(), a.im))};
}

/// The numbers in 16 bytes.
template <class T>
inline constexpr Index tile_width = 16 / sizeof(T);

/// Lane i of the j-th vector is `row(i)[j]`. Loading half vectors leaves only the shuffles that
/// stay within 16 bytes, which are the quick ones.
template <class T, class Row>
HWY_INLINE std::array<Vector<T>, tile_width<T>> load_transposed(const Row& row) {
  constexpr Tag<T> d;
  constexpr hn::Full128<T> block;
  std::array<Vector<T>, tile_width<T>> v{};
  for (Index i = 0; i < tile_width<T>; ++i) {
    if constexpr (lanes<T> == tile_width<T>) {
      v[i] = hn::LoadU(d, row(i));
    } else {
      v[i] = hn::Combine(d, hn::LoadU(block, row(i + tile_width<T>)), hn::LoadU(block, row(i)));
    }
  }
  if constexpr (tile_width<T> == 2) {
    return {hn::InterleaveLower(d, v[0], v[1]), hn::InterleaveUpper(d, v[0], v[1])};
  } else {
    const Vector<T> even_low = hn::InterleaveLower(d, v[0], v[2]);
    const Vector<T> odd_low = hn::InterleaveLower(d, v[1], v[3]);
    const Vector<T> even_high = hn::InterleaveUpper(d, v[0], v[2]);
    const Vector<T> odd_high = hn::InterleaveUpper(d, v[1], v[3]);
    return {hn::InterleaveLower(d, even_low, odd_low), hn::InterleaveUpper(d, even_low, odd_low),
            hn::InterleaveLower(d, even_high, odd_high),
            hn::InterleaveUpper(d, even_high, odd_high)};
  }
}

}  // namespace irfft2::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

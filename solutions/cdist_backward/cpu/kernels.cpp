// Compiles the vector kernels for every instruction set, with the copies that feed them.
#include "kernels.hpp"

#include <type_traits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cdist_backward/cpu/kernels.cpp"
#include <hwy/foreach_target.h>

// These come after foreach_target.h, which includes this file again for each target.
#include <hwy/highway.h>

#include "narrow-inl.hpp"
#include "wide-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cdist::HWY_NAMESPACE {

template <class T>
HWY_NOINLINE bool transfer(const Matrix<const T>& source, const Matrix<T>& target, bool add) {
  const Tag<T> tag;
  Matrix<const T> from = source;
  Matrix<T> to = target;
  const bool are_runs = from.column_stride == 1 && to.column_stride == 1;
  const Index whole = are_runs ? from.columns / lanes<T> * lanes<T> : 0;

  Vec<T> residue = hn::Zero(tag);  // x - x is 0 if x is finite, and else NaN.
  for (Index i = 0; i < from.rows && whole > 0; ++i) {
    for (Index k = 0; k < whole; k += lanes<T>) {
      const Vec<T> value = hn::LoadU(tag, from.row(i) + k);
      residue = hn::Or(residue, hn::Sub(value, value));
      hn::StoreU(add ? hn::Add(value, hn::LoadU(tag, to.row(i) + k)) : value, tag, to.row(i) + k);
    }
  }
  bool finite = hn::AllFalse(tag, hn::IsNaN(residue));
  if (whole == from.columns) return finite;

  from = from.cut({0, from.rows}, {whole, from.columns - whole});
  to = to.cut({0, from.rows}, {whole, from.columns});
  if (from.rows > from.columns || (from.row_stride == 1 && from.rows >= lanes<T>)) {
    from = from.transposed();
    to = to.transposed();
  }
  for (Index i = 0; i < from.rows; ++i) {
    for (Index k = 0; k < from.columns; ++k) {
      const T value = from(i, k);
      finite &= std::isfinite(value);
      to(i, k) = add ? to(i, k) + value : value;
    }
  }
  return finite;
}

template <class T, Index strip>
void pack_strips(const Matrix<const T>& source, T* panel, Index panel_rows) {
  const Tag<T> tag;
  const Matrix<const T> from = source;
  const Index whole = from.column_stride == 1 ? from.columns / strip * strip : 0;
  for (Index j = 0; j < from.rows; ++j) {
    for (Index k = 0; k < whole; k += strip) {
      T* to = panel + k * panel_rows + j * strip;
#pragma GCC unroll 4
      for (Index n = 0; n < strip; n += lanes<T>) {
        hn::Store(hn::LoadU(tag, from.row(j) + k + n), tag, to + n);
      }
    }
  }
  for (Index k = whole; k < from.columns; k += strip) {
    const Index width = std::min(strip, from.columns - k);
    transfer<T>(from.cut({0, from.rows}, {k, width}),
                {panel + k * panel_rows, from.rows, width, strip}, false);
  }
}

template <class T, class Rule, bool both>
Kernels<T> kernels_of() {
  constexpr Index strip = wide_strip<T, both>;
  return {lanes<T>,
          wide_tile_rows<both>,
          strip,
          wide<T, Rule, both>,
          narrow<T, Rule, both>,
          pack_strips<T, strip>,
          transfer<T>};
}

template <class T, bool both>
Kernels<T> choose(Norm norm) {
  if (norm == Norm::one) return kernels_of<T, One<T>, both>();
  if (norm == Norm::two) return kernels_of<T, Two<T>, both>();
  if (norm == Norm::infinity) return kernels_of<T, Infinity<T>, both>();
  if constexpr (is_tuned_target) {
    if (norm == Norm::half) return kernels_of<T, Half<T>, both>();
    if (norm == Norm::half_odd) return kernels_of<T, Multiplied<T, false>, both>();
    if (norm == Norm::whole) return kernels_of<T, Multiplied<T, true>, both>();
  }
  return kernels_of<T, General<T>, both>();
}

Kernels<float> float_kernels(Norm norm, bool both) {
  return both ? choose<float, true>(norm) : choose<float, false>(norm);
}
Kernels<double> double_kernels(Norm norm, bool both) {
  return both ? choose<double, true>(norm) : choose<double, false>(norm);
}

}  // namespace cdist::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cdist {

HWY_EXPORT(float_kernels);
HWY_EXPORT(double_kernels);

template <>
Kernels<float> kernels_for(Norm norm, bool both) {
  return HWY_DYNAMIC_DISPATCH(float_kernels)(norm, both);
}

template <>
Kernels<double> kernels_for(Norm norm, bool both) {
  return HWY_DYNAMIC_DISPATCH(double_kernels)(norm, both);
}

}  // namespace cdist
#endif

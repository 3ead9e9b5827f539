// The copies that feed the kernels, and that carry their sums away.
#if defined(CDIST_COPIES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CDIST_COPIES_INL
#undef CDIST_COPIES_INL
#else
#define CDIST_COPIES_INL
#endif

#include "vectors-inl.hpp"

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

}  // namespace cdist::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

// Few coordinates: vectors run along j, so no lane idles. Reading grad and dist is the limit, and
// they stream through once, with each weight used straight from its register.
#if defined(CDIST_NARROW_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CDIST_NARROW_INL
#undef CDIST_NARROW_INL
#else
#define CDIST_NARROW_INL
#endif

#include "kernels.hpp"
#include "norms-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cdist::HWY_NAMESPACE {

/// Coordinates `k` to `k + 3` of row `i`, fetching the row that comes `rows_ahead` later.
template <class T, class Rule, bool both>
HWY_INLINE void narrow_tile(const Band<T>& band, const Rule& rule, Index i, Index k,
                            Index rows_ahead) {
  using V = Vec<T>;
  const Tag<T> tag;
  const T* grad = band.grad.row(i);
  const T* dist = band.dist.row(i);
  const Index grad_ahead = rows_ahead * band.grad.row_stride * Index{sizeof(T)};
  const Index dist_ahead = rows_ahead * band.dist.row_stride * Index{sizeof(T)};

  V a[tile_vectors], sums[tile_vectors];
  unrolled<tile_vectors>([&](Index n) HWY_ATTR {
    // Adding 0 turns -0 into 0, so that no difference is -0.
    a[n] = hn::Set(tag, k + n < band.x1.columns ? band.x1(i, k + n) + T{0} : T{0});
    sums[n] = hn::Zero(tag);
  });

  const auto add_terms = [&](Index j, V g) HWY_ATTR {
    const V d = hn::LoadU(tag, dist + j);
    const V weight = rule.weight(g, d);
    const V measure = Rule::measure(d);
    const auto place = [&](Index n) { return (k + n) * band.panel_rows + j; };
    const auto pair = [&](Index n) HWY_ATTR {
      return Pair<T>{hn::Sub(a[n], hn::LoadU(tag, band.panel + place(n))), weight, measure};
    };
    for_slopes<T, tile_vectors>(rule, pair, [&](Index n, V slope, V w) HWY_ATTR {
      sums[n] = hn::MulAdd(slope, w, sums[n]);
      if constexpr (both) {
        T* lost = band.panel_sums + place(n);
        hn::StoreU(hn::NegMulAdd(slope, w, hn::LoadU(tag, lost)), tag, lost);
      }
    });
  };
  const Index last = band.grad.columns - lanes<T>;
  Index j = 0;
  for (; j < last; j += lanes<T>) {
    prefetch_past(grad + j, grad_ahead);
    if constexpr (Rule::weight_reads_distance) prefetch_past(dist + j, dist_ahead);
    add_terms(j, hn::LoadU(tag, grad + j));
  }
  // The last vector ends with the row; the lanes that it repeats get no weight.
  const auto repeated = hn::FirstN(tag, static_cast<std::size_t>(j - last));
  add_terms(last, hn::IfThenZeroElse(repeated, hn::LoadU(tag, grad + last)));

  unrolled<tile_vectors>(
      [&](Index n) HWY_ATTR { band.sums(i, k + n) = hn::GetLane(hn::SumOfLanes(tag, sums[n])); });
}

template <class T, class Rule, bool both>
HWY_FLATTEN void narrow(const Band<T>& shared) {
  constexpr Index bytes_ahead = 2048;
  const Band<T> band = shared;  // No store can change a local copy.
  const Rule rule(band.exponent);
  const Index rows_ahead = ceil_div(bytes_ahead, band.grad.columns * Index{sizeof(T)});
  for (Index i = 0; i < band.x1.rows; ++i) {
    for (Index k = 0; k < band.x1.columns; k += tile_vectors) {
      narrow_tile<T, Rule, both>(band, rule, i, k, rows_ahead);
    }
  }
}

}  // namespace cdist::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

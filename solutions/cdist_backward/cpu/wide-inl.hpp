// Many coordinates: vectors run along k. Four vectors of x1 stay in registers while a strip of the
// panel streams past them from the first-level cache. A term of p = 2 is two instructions: a
// subtraction and a multiply-add.
#if defined(CDIST_WIDE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CDIST_WIDE_INL
#undef CDIST_WIDE_INL
#else
#define CDIST_WIDE_INL
#endif

#include <algorithm>

#include "kernels.hpp"
#include "norms-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cdist::HWY_NAMESPACE {

/// Two points halve the width of a strip, and with it the padding, and the stores to the panel's
/// sums. With one gradient they need more than 16 registers.
template <bool both>
inline constexpr Index wide_tile_rows = both || (HWY_ARCH_X86 && HWY_MAX_BYTES >= 64) ? 2 : 1;

template <class T, bool both>
inline constexpr Index wide_strip = tile_vectors / wide_tile_rows<both> * lanes<T>;

/// Fills `weights` for `points`, and the matrix after it with their measures if the slope reads
/// them.
template <class T, class Rule>
HWY_NOINLINE void weigh(const Band<T>& shared, const Rule rule, Range points) {
  const Tag<T> tag;
  const Band<T> band = shared;  // No store can change a local copy.
  const Index last = std::max<Index>(points.size - lanes<T>, 0);
  const Index height = round_up(band.grad.rows, 2);
  if (height > band.grad.rows) {
    std::fill_n(band.weights + band.grad.rows * band.stretch, band.stretch, T{0});
  }
  for (Index i = 0; i < band.grad.rows; ++i) {
    const T* grad = band.grad.row(i) + points.begin;
    const T* dist = band.dist.row(i) + points.begin;
    T* weights = band.weights + i * band.stretch;
    T* distances = weights + height * band.stretch;
    const auto weigh_at = [&](Index j) HWY_ATTR {
      const Vec<T> d = hn::LoadU(tag, dist + j);
      hn::StoreU(rule.weight(hn::LoadU(tag, grad + j), d), tag, weights + j);
      if constexpr (Rule::slope_reads_distance) hn::StoreU(Rule::measure(d), tag, distances + j);
    };
    std::fill_n(weights + round_up(points.size, wide_step) - wide_step, wide_step, T{0});
    for (Index j = 0; j < last; j += lanes<T>) weigh_at(j);
    weigh_at(last);
  }
}

/// The tile that starts at row `i` and coordinate `k`, against `points` of the panel.
template <class T, class Rule, bool both>
HWY_INLINE void wide_tile(const Band<T>& band, const Rule& rule, Index i, Index k, Range points,
                          const char* const* upcoming) {
  using V = Vec<T>;
  constexpr Index size = tile_vectors;
  constexpr Index rows = wide_tile_rows<both>;  // Vectors are numbered down the columns.
  constexpr Index strip = wide_strip<T, both>;
  // A second set of sums hides the latency of the first, where there are registers for it.
  constexpr Index sets = Rule::is_light && !both ? 2 : 1;
  const Tag<T> tag;
  const V zero = hn::Zero(tag);
  const Index start = k * band.panel_rows + points.begin * strip;
  const T* panel = band.panel + start;
  T* panel_sums = both ? band.panel_sums + start : nullptr;
  const T* weights = band.weights + i * band.stretch;
  const T* distances = weights + round_up(band.x1.rows, 2) * band.stretch;

  V a[size], sums[sets][size];
  unrolled<size>([&](Index n) HWY_ATTR {
    const T* point = band.x1.row(std::min(i + n % rows, band.x1.rows - 1));
    // Adding 0 turns -0 into 0, so that no difference is -0.
    a[n] = hn::Add(hn::LoadU(tag, point + k + n / rows * lanes<T>), zero);
    sums[0][n] = zero;
    sums[sets - 1][n] = zero;
  });

  const auto add_terms = [&](Index j, V* totals) HWY_ATTR {
    const auto place = [&](Index n) { return j * strip + n / rows * lanes<T>; };
    V weight[rows], distance[rows];
    unrolled<rows>([&](Index row) HWY_ATTR {
      weight[row] = hn::Set(tag, weights[j + row * band.stretch]);
      distance[row] = hn::Set(tag, distances[j + row * band.stretch]);
    });
    const auto pair = [&](Index n) HWY_ATTR {
      return Pair<T>{hn::Sub(a[n], hn::Load(tag, panel + place(n))), weight[n % rows],
                     distance[n % rows]};
    };
    V lost = zero;
    for_slopes<T, size>(rule, pair, [&](Index n, V slope, V w) HWY_ATTR {
      totals[n] = hn::MulAdd(slope, w, totals[n]);
      if constexpr (both) {
        lost = hn::NegMulAdd(slope, w, n % rows == 0 ? hn::Load(tag, panel_sums + place(n)) : lost);
        if (n % rows == rows - 1) hn::Store(lost, tag, panel_sums + place(n));
      }
    });
  };

  for (Index j = 0; j < points.size; j += wide_step) {
    prefetch_past(*upcoming, 0);
    prefetch_past(*upcoming++, cache_line_bytes);
    if constexpr (Rule::is_light) {
      unrolled<wide_step>([&](Index n) HWY_ATTR { add_terms(j + n, sums[n % sets]); });
    } else {
#pragma GCC unroll 1
      for (Index n = 0; n < wide_step; ++n) add_terms(j + n, sums[0]);
    }
  }
  unrolled<size>([&](Index n) HWY_ATTR {
    T* total = band.sums.row(i + n % rows) + k + n / rows * lanes<T>;
    const V sum = sets == 2 ? hn::Add(sums[0][n], sums[sets - 1][n]) : sums[0][n];
    hn::Store(points.begin > 0 ? hn::Add(sum, hn::Load(tag, total)) : sum, tag, total);
  });
}

template <class T, class Rule, bool both>
HWY_FLATTEN void wide(const Band<T>& shared) {
  const Band<T> band = shared;  // No store can change a local copy.
  const Rule rule(band.exponent);
  const char* const* upcoming = band.upcoming;
  const Index count = band.grad.columns;
  for (Range points; points.begin < count; points.begin += points.size) {
    // The last two stretches share what is left, so that neither is shorter than a vector.
    const Index left = count - points.begin;
    points.size =
        left <= band.stretch ? left : std::min(band.stretch, round_up(left / 2, wide_step));
    weigh(shared, rule, points);
    for (Index k = 0; k < band.x1.columns; k += wide_strip<T, both>) {
      for (Index i = 0; i < band.x1.rows; i += wide_tile_rows<both>) {
        wide_tile<T, Rule, both>(band, rule, i, k, points, upcoming);
        upcoming += band.upcoming_per_tile;
      }
    }
  }
}

}  // namespace cdist::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

// Proves, before it is computed, that  a · Σ w − Σ w · b  over a panel of N points is within the
// problem's bound of  n · ε · Σ |w| |δ|,  where δ = a − b and n terms are not 0. By Cauchy and
// Schwarz,
//
//   Σ |w| |b| ≤ N · rms w · rms b
//   Σ |w| |δ| ≥ N · (mean |w| · mean |δ| − deviation |w| · deviation |δ|)
//   n ≥ N · (mean |δ|)² / mean δ² − the weights that are 0.
//
// So it takes only moments of a row's weights and of a column of the panel. mean |δ| is convex in
// a, and so lies above its tangents. A near pair has a large weight, which fails its row.
#if defined(CDIST_MATRIX_PROOF_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CDIST_MATRIX_PROOF_INL
#undef CDIST_MATRIX_PROOF_INL
#else
#define CDIST_MATRIX_PROOF_INL
#endif

#include <limits>
#include <utility>

#include "matrix_room.hpp"
#include "norms-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cdist::HWY_NAMESPACE {

/// Smaller squares may have lost bits to underflow.
template <class T>
inline constexpr T least_square = std::numeric_limits<T>::min() / std::numeric_limits<T>::epsilon();

template <class T>
HWY_INLINE T sum_of(Vec<T> vector) {
  return hn::GetLane(hn::SumOfLanes(Tag<T>(), vector));
}

/// Of one row's weights. The sum is compensated, so it errs by 6 roundoffs of Σ |w| at most.
template <class T>
struct RowMoments {
  T sum, mean, deviation, rms, zeros;

  RowMoments() = default;
  /// `weights` is padded with zeros to whole vectors.
  RowMoments(const T* weights, Index count) {
    const Tag<T> tag;
    const Vec<T> zero = hn::Zero(tag);
    Vec<T> total = zero, lost = zero, sizes = zero, squares = zero, present = zero;
    for (Index j = 0; j < count; j += lanes<T>) {
      const Vec<T> w = hn::Load(tag, weights + j);
      const Vec<T> next = hn::Add(total, w), taken = hn::Sub(next, total);
      lost = hn::Add(lost, hn::Add(hn::Sub(total, hn::Sub(next, taken)), hn::Sub(w, taken)));
      total = next;
      sizes = hn::Add(sizes, hn::Abs(w));
      squares = hn::MulAdd(w, w, squares);
      present = hn::Add(present, unless_zero(w, all<T>(1)));
    }
    const auto n = static_cast<T>(count);
    const T square = sum_of<T>(squares) / n;
    sum = sum_of<T>(hn::Add(total, lost));
    mean = square > least_square<T> ? sum_of<T>(sizes) / n : 0;
    deviation = std::sqrt(square * static_cast<T>(1.001) - mean * mean);
    rms = std::sqrt(square);
    zeros = n - sum_of<T>(present);
  }

  /// If not, the proof fails on nearly any points.
  [[nodiscard]] bool is_even() const { return deviation < mean; }
};

template <class T>
class ColumnMoments {
 public:
  /// Takes in a vector of columns from `k` on, whose `count` points lie `step` apart.
  void measure(Index k, const T* points, Index step, Index count) {
    const Tag<T> tag;
    const Vec<T> share = all<T>(1 / static_cast<double>(count));
    const auto mean_of = [&](const auto& term) HWY_ATTR {
      const auto at = [&](Index j) HWY_ATTR { return term(hn::Load(tag, points + j * step)); };
      Vec<T> sum = hn::Zero(tag);
      Index j = 0;
      for (; j + 4 <= count; j += 4)
        sum = hn::Add(sum, hn::Add(hn::Add(at(j), at(j + 1)), hn::Add(at(j + 2), at(j + 3))));
      for (; j < count; ++j) sum = hn::Add(sum, at(j));
      return hn::Mul(sum, share);
    };
    const Vec<T> mean = mean_of([](Vec<T> b) HWY_ATTR { return b; });
    const Vec<T> variance =
        mean_of([&](Vec<T> b) HWY_ATTR { return hn::Mul(hn::Sub(b, mean), hn::Sub(b, mean)); });
    hn::Store(mean, tag, mean_ + k);
    hn::Store(variance, tag, variance_ + k);
    hn::Store(hn::Sqrt(hn::MulAdd(mean, mean, variance)), tag, rms_ + k);
    Vec<T> offsets[tangents], at[tangents], heights[tangents], slopes[tangents];
    unrolled<tangents>([&](Index t) HWY_ATTR {
      offsets[t] = hn::Mul(hn::Sqrt(variance), all<T>(0.7 * static_cast<double>(t - 1)));
      at[t] = hn::Add(mean, offsets[t]);
      heights[t] = slopes[t] = hn::Zero(tag);
    });
    for (Index j = 0; j < count; ++j) {
      unrolled<tangents>([&](Index t) HWY_ATTR {
        const Vec<T> delta = hn::Sub(at[t], hn::Load(tag, points + j * step));
        const Vec<T> sign = hn::CopySignToAbs(all<T>(1), delta);
        heights[t] = hn::MulAdd(sign, delta, heights[t]);
        slopes[t] = hn::Add(slopes[t], sign);
      });
    }
    unrolled<tangents>([&](Index t) HWY_ATTR {
      const Vec<T> slope = hn::Mul(slopes[t], share);
      hn::Store(slope, tag, slopes_[t] + k);
      hn::Store(hn::NegMulAdd(slope, offsets[t], hn::Mul(heights[t], share)), tag, heights_[t] + k);
    });
  }

  /// For the first `columns` coordinates of the point `a`, if Σ w · b takes so many `roundings`.
  [[nodiscard]] bool prove(const RowMoments<T>& w, const T* a, Index columns, Index count,
                           Index roundings) const {
    const Tag<T> tag;
    // In units of ε, with a tenth to spare for the moments' own errors.
    constexpr double roundoff = 0.55, roundings_of_sum = 8;
    const Vec<T> of_b = all<T>(roundoff * static_cast<double>(roundings) * w.rms);
    const Vec<T> of_a = all<T>(roundoff * roundings_of_sum * w.mean);
    for (Index k = 0; k < columns; k += lanes<T>) {
      const Vec<T> own = hn::Load(tag, a + k), variance = hn::Load(tag, variance_ + k);
      const Vec<T> centred = hn::Sub(own, hn::Load(tag, mean_ + k));
      Vec<T> mean = hn::Abs(centred);
      for (int t = 0; t < tangents; ++t) {
        mean = hn::Max(mean, hn::MulAdd(centred, hn::Load(tag, slopes_[t] + k),
                                        hn::Load(tag, heights_[t] + k)));
      }
      const Vec<T> square = hn::Mul(hn::MulAdd(centred, centred, variance), all<T>(1.001));
      const Vec<T> deviation = hn::Sqrt(hn::NegMulAdd(mean, mean, square));
      const Vec<T> size =
          hn::NegMulAdd(deviation, all<T>(w.deviation), hn::Mul(mean, all<T>(w.mean)));
      const Vec<T> terms = hn::MulSub(hn::Div(hn::Mul(mean, mean), square),
                                      all<T>(static_cast<double>(count)), all<T>(w.zeros));
      const Vec<T> error = hn::MulAdd(hn::Abs(own), of_a, hn::Mul(hn::Load(tag, rms_ + k), of_b));
      const auto holds =
          hn::And(hn::And(hn::Lt(error, hn::Mul(size, terms)), hn::Gt(terms, hn::Zero(tag))),
                  hn::Gt(variance, all<T>(least_square<T>)));
      if (!hn::AllFalse(tag, hn::AndNot(holds, hn::FirstN(tag, std::min(columns - k, lanes<T>)))))
        return false;
    }
    return true;
  }

 private:
  static constexpr int tangents = 3;
  static constexpr Index widest = MatrixRoom<T>::widest;

  alignas(64) T mean_[widest], variance_[widest], rms_[widest];
  // Of mean |δ| against a − mean.
  alignas(64) T heights_[tangents][widest], slopes_[tangents][widest];
};

}  // namespace cdist::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

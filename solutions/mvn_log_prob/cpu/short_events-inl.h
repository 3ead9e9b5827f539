// Evenly spaced samples of up to 8 coordinates. Memory bounds these, so they go from the input to
// the output through registers alone.
#if defined(KJUDGE_MVN_SHORT_EVENTS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef KJUDGE_MVN_SHORT_EVENTS_INL_H
#undef KJUDGE_MVN_SHORT_EVENTS_INL_H
#else
#define KJUDGE_MVN_SHORT_EVENTS_INL_H
#endif

#include "factor-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mvn::HWY_NAMESPACE {

inline constexpr Index longest_short_event = 8;

template <class T>
bool has_short_events(const Plan& plan) {
  const Axis& run = plan.samples.inner();
  const auto is_loadable = [&](Index within, Index between) {
    return (within == 1 || plan.n == 1) && (plan.n >= block_lanes<T> || between == plan.n);
  };
  return plan.n <= longest_short_event && run.size >= 8 * lanes<T> && run.step.out == 1 &&
         is_loadable(plan.value_step, run.step.value) &&
         (run.step.loc == 0 || is_loadable(plan.loc_step, run.step.loc));
}

template <class T, Index n>
HWY_INLINE void load_coordinates(const T* from, const Index* offsets, Vec<T> (&x)[n]) {
  const Tag<T> d;
  if constexpr (n >= block_lanes<T>) {
    HWY_UNROLL(4)
    for (Index next = 0; next < n; next += block_lanes<T>) {
      const Index k = std::min(next, n - block_lanes<T>);
      load_transposed(from + k, offsets, x + k);
    }
  } else if constexpr (n == 3) {
    hn::LoadInterleaved3(d, from, x[0], x[1], x[2]);
  } else if constexpr (n == 2) {
    hn::LoadInterleaved2(d, from, x[0], x[1]);
  } else {
    x[0] = hn::LoadU(d, from);
  }
}

// Both a solve and a product are  z[i] = scale[i] · d[i] − Σₖ weights[i][k] · (z or d)[k],  with k
// below i for the solve and above it for the product.
template <class T, Index n>
struct ShortFactor {
  Vec<T> scale[n], weights[n][n];

  ShortFactor(const Factor<T>& factor, bool is_precision) {
    const Tag<T> d;
    for (Index i = 0; i < n; ++i) {
      const T reciprocal = 1 / factor(i, i);
      scale[i] = hn::Set(d, is_precision ? factor(i, i) : reciprocal);
      for (Index k = 0; k < i; ++k) {
        weights[i][k] = hn::Set(d, factor(i, k) * reciprocal);
        weights[k][i] = hn::Set(d, -factor(i, k));
      }
    }
  }

  template <bool is_precision>
  HWY_INLINE Vec<T> squared_distance(Vec<T> (&z)[n]) const {
    auto sum = hn::Zero(Tag<T>());
    HWY_UNROLL(8)
    for (Index i = 0; i < n; ++i) {
      z[i] = hn::Mul(z[i], scale[i]);
      HWY_UNROLL(8)
      for (Index k = is_precision ? i + 1 : 0; k < (is_precision ? n : i); ++k) {
        z[i] = hn::NegMulAdd(weights[i][k], z[k], z[i]);
      }
      sum = hn::MulAdd(z[i], z[i], sum);
    }
    return sum;
  }
};

/// `count` consecutive samples of one run, at least a vector's worth.
template <class T, Index n = longest_short_event>
HWY_NOINLINE void short_events(const Plan& plan, const Factor<T>& factor, const Data<T> data,
                               Index count) {
  if constexpr (n > 1) {
    if (plan.n < n) return short_events<T, n - 1>(plan, factor, data, count);
  }
  constexpr Index samples_ahead = 1024 / sizeof(T) / n;
  const bool is_precision = plan.param == Param::precision;
  const ShortFactor<T, n> short_factor(factor, is_precision);
  const auto normaliser = hn::Set(Tag<T>(), factor.normaliser());
  const Offsets step = plan.samples.inner().step;
  Index value_offsets[lanes<T>];
  Index loc_offsets[lanes<T>];
  for (Index lane = 0; lane < lanes<T>; ++lane) {
    value_offsets[lane] = lane * step.value;
    loc_offsets[lane] = lane * step.loc;
  }
  Vec<T> loc[n];
  for (Index i = 0; i < n; ++i) loc[i] = hn::Set(Tag<T>(), data.loc[i * plan.loc_step]);

  // One core needs several streams, far apart, to draw all the bandwidth that it can.
  constexpr Index streams = 4, burst = 2;
  const Index apart = round_up(divide_up(count, streams), burst * lanes<T>);
  for (Index turn = 0; turn < streams * apart / lanes<T>; ++turn) {
    const Index next = turn / burst % streams * apart +
                       (turn / (burst * streams) * burst + turn % burst) * lanes<T>;
    const Index s = std::min(next, count - lanes<T>);
    prefetch(data.value, (s + samples_ahead) * step.value, n * lanes<T>);
    prefetch(data.out, s + samples_ahead, lanes<T>);
    Vec<T> z[n];
    load_coordinates(data.value + s * step.value, value_offsets, z);
    if (step.loc != 0) load_coordinates(data.loc + s * step.loc, loc_offsets, loc);
    HWY_UNROLL(8)
    for (Index i = 0; i < n; ++i) z[i] = hn::Sub(z[i], loc[i]);
    const auto distance = is_precision ? short_factor.template squared_distance<true>(z)
                                       : short_factor.template squared_distance<false>(z);
    hn::StoreU(log_prob(normaliser, distance), Tag<T>(), data.out + s);
  }
}

}  // namespace mvn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

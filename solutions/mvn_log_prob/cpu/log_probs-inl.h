// The results for a tile of samples that share a matrix.
#if defined(KJUDGE_MVN_LOG_PROBS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef KJUDGE_MVN_LOG_PROBS_INL_H
#undef KJUDGE_MVN_LOG_PROBS_INL_H
#else
#define KJUDGE_MVN_LOG_PROBS_INL_H
#endif

#include "factor-inl.h"
#include "lookahead.hpp"

HWY_BEFORE_NAMESPACE();
namespace mvn::HWY_NAMESPACE {

/// The samples, one to a lane, and room for as many. `x` and `z` may be the same.
template <class T>
struct Samples {
  const T* x;
  T* z;
  T* results;
  Index direct_rows;  ///< These come straight from `value`, and not from `x`.
  const T* value;
  const Bundle<T>* bundles;
  Lookahead* lookahead;
};

// What a block costs beyond its products, in steps of their loop.
inline constexpr Index block_overhead = 8;

/// Of one tile under one matrix, as its Lookahead counts it.
inline Index work_of_tile(Index n) {
  const Index blocks = divide_up(n, block_rows);
  return blocks * (block_overhead + (blocks - 1) * block_rows / 2);
}

template <class T, Index vectors>
HWY_INLINE void load_block(Tile<T, vectors>& tile, const Samples<T>& samples, Index row,
                           const T* loc) {
  if (row < samples.direct_rows) {
    tile.load_centred(samples.value + row, samples.bundles, loc + row);
  } else {
    tile.load_centred(samples.x + row * tile.width, loc + row);
  }
}

// ‖L⁻¹ d‖²
template <class T, Index vectors>
HWY_INLINE void solve(const Factor<T>& factor, const Samples<T>& samples) {
  constexpr Index width = Tile<T, vectors>::width;
  const T* loc = factor.loc();
  Index i = 0;
  for (const Block<T>& block : factor.blocks()) {
    samples.lookahead->advance(block_overhead + i);
    Tile<T, vectors> tile;
    load_block(tile, samples, i, loc);
    tile.subtract_products(block.rows, samples.z, i);
    tile.substitute(block);
    tile.store(samples.z + i * width);
    tile.add_squares(samples.results);
    i += block_rows;
  }
}

// ‖Rᵀ d‖², where R Rᵀ is the precision. It runs from the last row up, and keeps d in z.
template <class T, Index vectors>
HWY_INLINE void multiply(const Factor<T>& factor, Index n, const Samples<T>& samples) {
  constexpr Index width = Tile<T, vectors>::width;
  for (Index i = round_up(n, block_rows) - block_rows; i >= 0; i -= block_rows) {
    samples.lookahead->advance(block_overhead + round_up(n, block_rows) - block_rows - i);
    Tile<T, vectors> tile;
    load_block(tile, samples, i, factor.loc());
    tile.store(samples.z + i * width);
    tile.multiply(factor.blocks()[i / block_rows]);
    for (Index row = i + block_rows; row < n;) {
      const Index end = std::min(round_up(row + 1, Factor<T>::panel_rows), n);
      tile.subtract_products(factor.columns(i, row), samples.z + row * width, end - row);
      row = end;
    }
    tile.add_squares(samples.results);
  }
}

template <class T, Index vectors>
HWY_NOINLINE void log_probs(const Plan& plan, const Factor<T>& factor, const Samples<T>& shared) {
  const Samples<T> samples = shared;  // A copy that stores are known to leave alone.
  const Tag<T> d;
  clear(samples.results, vectors * lanes<T>);
  if (plan.param == Param::precision) {
    multiply<T, vectors>(factor, plan.n, samples);
  } else {
    solve<T, vectors>(factor, samples);
  }
  for (Index v = 0; v < vectors; ++v) {
    T* result = samples.results + v * lanes<T>;
    hn::Store(log_prob(hn::Set(d, factor.normaliser()), hn::Load(d, result)), d, result);
  }
}

}  // namespace mvn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

// Chooses a strategy, and cuts the work into boxes that threads can solve without meeting.
#pragma once

#include <algorithm>
#include <numeric>

#include "blocked.hpp"

namespace cdist {

struct Sizes {
  Index batches, r1, r2, m;
};

/// A box is one of `parts` ranges of i or of j, by one chunk of coordinates, in one batch. If the
/// parts share a gradient, all but the first sum into a copy of their own.
struct Plan {
  Strategy strategy = Strategy::wide;
  int threads = 1;
  Index chunk = 0, chunks = 1;
  Index parts = 1;
  bool splits_x2 = false;
  bool needs_copies = false;
};

inline Strategy strategy_for(const Sizes& sizes, Norm norm, Index lanes, Index strip) {
  const bool needs_power = norm != Norm::one && norm != Norm::two && norm != Norm::infinity;
  // Packing and padding would cost more than the terms do.
  const bool is_short = needs_power ? sizes.r2 < lanes && sizes.r2 * sizes.m <= 16
                                    : sizes.r2 <= 2 || sizes.r1 * sizes.r2 <= 16;
  if (is_short) return Strategy::scalar;
  const bool wide_pads_much = 4 * round_up(sizes.m, tile_vectors) <= 3 * round_up(sizes.m, strip);
  // Narrow tiles end by summing across their lanes, which short rows repay only for few columns.
  const Index shortest_row = sizes.m <= tile_vectors ? lanes : 4 * lanes;
  return wide_pads_much && sizes.r2 >= shortest_row ? Strategy::narrow : Strategy::wide;
}

template <class T>
Plan plan_for(const Sizes& sizes, Norm norm, bool both, const Kernels<T>& kernels, int threads) {
  constexpr Index shortest_part = 32;
  constexpr Index terms_per_thread = 1 << 17;  // About as long as waking it takes.
  const auto [batches, r1, r2, m] = sizes;

  Plan plan{.strategy = strategy_for(sizes, norm, kernels.lanes, kernels.strip)};
  const Index term_cost = norm == Norm::general ? 8 : 1;
  const Index work = batches * (r1 + 8) * (r2 + 8) * (m + 8) * term_cost;
  plan.threads = static_cast<int>(std::clamp<Index>(work / terms_per_thread, 1, threads));
  plan.chunk = std::min(m, plan.strategy == Strategy::scalar ? 16 * longest_chunk : longest_chunk);
  plan.chunks = ceil_div(m, plan.chunk);

  // Few boxes must divide evenly among the threads, and a short last chunk is no full share.
  const Index boxes = batches * plan.chunks;
  if (boxes >= 8 * Index{plan.threads}) return plan;
  const Index wanted = plan.threads / std::gcd(m % plan.chunk == 0 ? boxes : batches, plan.threads);
  plan.splits_x2 = r2 > r1 && (both || r1 < 2 * shortest_part * wanted);
  plan.needs_copies = plan.splits_x2 || both;
  // The parts of x2 must stay as long as a vector.
  plan.parts = std::clamp<Index>(plan.splits_x2 ? r2 / std::max(shortest_part, kernels.lanes) : r1,
                                 1, wanted);
  // Several boxes for each thread let one make up for another that is slow. Each must repay its
  // packing of x2, or its copy of a gradient.
  const Index balanced_part = plan.splits_x2 || both ? 1024 : 128;
  while (plan.threads > 1 && boxes * plan.parts < 8 * Index{plan.threads} &&
         (plan.splits_x2 ? r2 : r1) >= 2 * plan.parts * balanced_part &&
         work >= 16 * terms_per_thread * boxes * plan.parts) {
    plan.parts *= 2;
  }
  if (plan.needs_copies) {
    const Index input_elements = r1 * r2 + (r1 + r2) * m;
    plan.parts = std::min(plan.parts, 1 + input_elements / (std::min(r1, r2) * m));
  }
  return plan;
}

}  // namespace cdist

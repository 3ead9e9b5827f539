#include "argmin/cpu/plan.hpp"

#include <numeric>

#include "common/streaming.hpp"

namespace argmin {
namespace {

// Less than this is done sooner than another thread can join in.
constexpr Index bytes_per_thread = Index{128} << 10;
// Panels are cut no smaller than this for the sake of balance alone.
constexpr Index balanced_panel_bytes = Index{1} << 20;
// Fewer lines, or fewer elements, than these do not repay a kernel's set-up.
constexpr Index enough_lines = 32;
constexpr Index enough_elements = 48;
// Up to this distance between elements, it is cheaper to scan the gaps than to step over them.
constexpr Index small_gap_bytes = 16;

// The tensor without the dimensions that need no work.
struct Geometry {
  Axis along{1, 1, 1};
  Axes kept;      // By falling stride. Out strides are in the output, or in the logical index.
  Axes repeated;  // Kept dimensions with stride 0.
};

Geometry geometry_of(const kj::Tensor& x, std::optional<std::size_t> dim) {
  Geometry geometry;
  // Along a stride of 0 the first element wins, whatever the values.
  const bool is_constant = dim && (x.shape[*dim] == 1 || x.strides[*dim] == 0);
  if (dim && !is_constant) geometry.along = {x.shape[*dim], x.strides[*dim], 1};
  Index out_stride = 1;
  for (std::size_t d = x.rank(); d-- > 0;) {
    if (d == dim || x.shape[d] == 1) continue;
    const Axis axis{x.shape[d], is_constant ? 0 : x.strides[d], out_stride};
    out_stride *= axis.size;
    if (axis.stride != 0) geometry.kept.insert(geometry.kept.begin(), axis);
    if (axis.stride == 0 && dim) geometry.repeated.push_back(axis);
  }
  Axes& kept = geometry.kept;
  kept = coalesced(kept);
  if (!dim && !kept.empty()) {
    // The first minimum of all is the first of its line, along any axis. Long lines leave few.
    const auto longest = std::ranges::max_element(kept, {}, &Axis::size);
    geometry.along = *longest;
    kept.erase(longest);
  }
  std::ranges::sort(kept, std::greater(), &Axis::stride);
  return geometry;
}

// Sets one kind of stride to that of a row-major array.
Axes made_dense(Axes axes, Index Axis::* stride) {
  Index step = 1;
  for (std::size_t d = axes.size(); d-- > 0; step *= axes[d].size) axes[d].*stride = step;
  return axes;
}

struct Choice {
  Strategy strategy;
  std::size_t across;  // Among the kept axes; one past them for panels of a single line.
};

// The axis with the least stride that has enough lines, or else the one with the most.
std::size_t roomy_axis(const Axes& kept) {
  for (std::size_t d = kept.size(); d-- > 0;) {
    if (kept[d].size >= enough_lines) return d;
  }
  return std::ranges::max_element(kept, {}, &Axis::size) - kept.begin();
}

// Many compact panels, whose steps each fill a good part of a vector or a few.
bool has_narrow_panels(const Axis& along, const Axes& kept, Index element_bytes) {
  if (kept.size() < 2 || kept.back().stride != 1) return false;
  const Axis& outer = kept[kept.size() - 2];
  const Index row_bytes = kept.back().size * element_bytes;
  return row_bytes >= 12 && row_bytes <= 128 && along.size <= 256 && outer.size >= enough_lines &&
         outer.stride > along.stride;
}

Choice choose(const Axis& along, const Axes& kept, Index element_bytes, bool has_dim) {
  const std::size_t roomy = roomy_axis(kept);
  if (along.stride == 1) return {Strategy::rows, roomy};
  if (has_dim && has_narrow_panels(along, kept, element_bytes))
    return {Strategy::narrow_columns, kept.size() - 1};

  const Index step_bytes = along.stride * element_bytes;
  const auto folds = [&](Index lines) {
    const Index factor = fold_factor(lines, along.size, along.stride, element_bytes);
    return factor > 1 && factor * step_bytes >= 24 && step_bytes <= lines * small_gap_bytes;
  };
  if (kept.empty() || kept.back().stride > along.stride) {
    if (folds(1)) return {Strategy::fold, kept.size()};
    const bool is_short = along.size < 16 && !kept.empty() && kept[roomy].size > along.size;
    return {is_short ? Strategy::pack_columns : Strategy::pack_rows, roomy};
  }

  const std::size_t nearest = kept.size() - 1;
  const Axis& near = kept[nearest];
  const bool has_small_gaps = near.stride * element_bytes <= small_gap_bytes;
  if (has_small_gaps && folds(near.size)) {
    return {Strategy::fold, nearest};
  }
  if (roomy == nearest || (near.size >= 3 && near.size * along.size >= enough_elements)) {
    if (near.stride == 1) return {Strategy::columns, nearest};
    if (has_small_gaps && along.size >= 8) return {Strategy::fold, nearest};
  }
  return {Strategy::pack_columns, roomy};
}

// `is_innermost`: no other kept axis runs between the panel's lines.
Index most_lines(const Plan& plan, Index element_bytes, bool is_innermost) {
  Index most = plan.across.size;
  if (plan.strategy == Strategy::columns || plan.strategy == Strategy::fold) {
    most = std::max<Index>(max_columns(element_bytes) / plan.across.stride, 1);
  } else if (!is_innermost) {
    // The next panels share this one's cache lines, which must still be there.
    most = std::max((Index{64} << 10) / (plan.across.stride * element_bytes), enough_lines);
  }
  // Competing results are kept for one panel at a time.
  return plan.delivery == Delivery::least ? std::min<Index>(most, 4096) : most;
}

// Sizes the panels so that every thread gets the same share: by narrower panels if those still read
// long runs, else by shorter ones, whose results must be merged.
void size_panels(Plan& plan, Index element_bytes, bool is_innermost) {
  const Index most = most_lines(plan, element_bytes, is_innermost);
  Index tiles = divide_up(plan.across.size, most);
  Index parts = 1;
  const Index panels = plan.result_count / plan.across.size * tiles;
  if (panels < Index{8} * plan.threads) {
    const auto stays_wide = [&](Index cuts) {
      const Index lines = plan.across.size / (tiles * cuts);
      return lines >= 8 && lines * plan.across.stride * element_bytes >= 16384;
    };
    Index cuts = plan.threads / std::gcd<Index>(panels, plan.threads);
    // Several panels for each thread let one make up for another that is slow. Only rows have
    // so little to do at the end of a panel that it pays.
    const Index bytes = plan.result_count * plan.along.size * element_bytes;
    const Index wanted = plan.threads == 1 || plan.strategy != Strategy::rows
                             ? 1
                             : std::min(bytes / balanced_panel_bytes, Index{16} * plan.threads);
    while (2 * cuts * panels <= wanted && (stays_wide(2 * cuts) || plan.along.size >= 1024 * cuts))
      cuts *= 2;
    (stays_wide(cuts) || plan.along.size < 128 * cuts ? tiles : parts) *= cuts;
  }
  // Whole cache lines, where that costs little balance.
  const auto share = [](Index size, Index shares) {
    const Index even = divide_up(size, shares);
    return even >= 1024 ? divide_up(even, 64) * 64 : even;
  };
  plan.panel_lines = std::min(share(plan.across.size, tiles), most);
  plan.panel_length = share(plan.along.size, parts);
}

// `outer` becomes the loop over the stacks.
void stack_panels(Plan& plan, Axis& outer, Index element_bytes) {
  constexpr Index stack_bytes = Index{32} << 10;
  plan.panel_lines = plan.across.size;
  plan.panel_length = plan.along.size;
  plan.stacked = outer;
  plan.stack_panels = divide_up(stack_bytes, plan.panel_lines * plan.panel_length * element_bytes);
  outer = {divide_up(outer.size, plan.stack_panels), outer.stride * plan.stack_panels,
           outer.out_stride * plan.stack_panels};
}

int threads_for(const Plan& plan, const Geometry& geometry, Index element_bytes, int threads) {
  const Index outputs = plan.result_count * count_of(geometry.repeated);
  const Index reach =
      std::clamp(std::min(plan.along.stride, plan.across.stride), Index{1}, Index{8});
  const Index bytes = plan.result_count * plan.along.size * element_bytes * reach + 8 * outputs;
  return static_cast<int>(std::clamp<Index>(bytes / bytes_per_thread, 1, std::max(threads, 1)));
}

// The order of the results is that of the kept axes in memory, with the `across` lines that are
// `inner` apart moved last. Those lines may span several of the tensor's axes.
Axes results_of(const Geometry& geometry, Index inner, Index across) {
  Axes results = made_dense(geometry.kept, &Axis::stride);
  const auto first_below = [&](Index stride) {
    return std::ranges::find_if(results, [=](const Axis& axis) { return axis.stride < stride; });
  };
  std::rotate(first_below(inner * across), first_below(inner), results.end());
  results = made_dense(results, &Axis::stride);
  results.insert(results.end(), geometry.repeated.begin(), geometry.repeated.end());
  return results;
}

}  // namespace

Plan make_plan(const kj::Tensor& x, std::optional<std::size_t> dim, int threads) {
  const Index element_bytes = kj::element_bytes(x.dtype);
  const Geometry geometry = geometry_of(x, dim);
  Axes kept = coalesced(made_dense(geometry.kept, &Axis::out_stride));
  const Choice choice = choose(geometry.along, kept, element_bytes, dim.has_value());
  if (choice.across == kept.size()) kept.push_back({1, geometry.along.stride, 1});

  Plan plan{};
  plan.strategy = choice.strategy;
  plan.span_bytes = element_bytes;
  for (std::size_t d = 0; d < x.rank(); ++d) {
    plan.span_bytes += (x.shape[d] - 1) * x.strides[d] * element_bytes;
  }
  plan.along = geometry.along;
  plan.across = kept[choice.across];
  plan.result_count = count_of(kept);
  plan.results = results_of(geometry, plan.across.out_stride, plan.across.size);
  if (!dim && (plan.result_count > 1 || plan.along.out_stride > 1)) {
    plan.delivery = Delivery::least;
  } else {
    const auto is_in_place = [](const Axis& axis) { return axis.stride == axis.out_stride; };
    plan.delivery =
        std::ranges::all_of(plan.results, is_in_place) ? Delivery::in_place : Delivery::rearranged;
  }
  plan.threads = threads_for(plan, geometry, element_bytes, threads);
  if (plan.strategy == Strategy::narrow_columns) {
    stack_panels(plan, kept[choice.across - 1], element_bytes);
  } else {
    size_panels(plan, element_bytes, choice.across + 1 == kept.size());
  }
  // Such stores need no read of the old line.
  plan.bypass_cache = (plan.strategy == Strategy::rows || plan.strategy == Strategy::columns) &&
                      plan.result_count * Index{sizeof(Index)} >= kj::least_streamed_bytes &&
                      (plan.panel_lines >= 1024 || plan.panel_lines % 32 == 0);

  // The loops follow memory, though the results have the axis across the panels last.
  for (std::size_t d = choice.across + 1; d < kept.size(); ++d) {
    kept[d].out_stride *= plan.across.size;
  }
  kept[choice.across] = {divide_up(plan.across.size, plan.panel_lines),
                         plan.panel_lines * plan.across.stride, plan.panel_lines};
  plan.loops = {{divide_up(plan.along.size, plan.panel_length),
                 plan.panel_length * plan.along.stride, plan.result_count}};
  plan.loops.insert(plan.loops.end(), kept.begin(), kept.end());
  plan.across_loop = choice.across + 1;
  return plan;
}

}  // namespace argmin

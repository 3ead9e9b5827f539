#include "catalog/selection/simpler_cases.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "model/types/task.hpp"

namespace kj {
namespace {

// An input and one of its dimensions.
using Axis = std::pair<std::size_t, std::size_t>;
using Axes = std::vector<Axis>;

void cut_axis(Input& input, std::size_t dim, std::int64_t first, std::int64_t size) {
  TensorSpec& spec = input.spec;
  if (input.is_given()) {
    const std::int64_t inner =
        element_count(Dims(spec.shape).subspan(dim + 1)) * element_bytes(spec.dtype);
    auto kept = std::make_shared<std::vector<std::byte>>();
    for (std::int64_t at = 0; at < std::ssize(*input.values); at += spec.shape[dim] * inner) {
      const auto from = input.values->begin() + at + first * inner;
      kept->insert(kept->end(), from, from + size * inner);
    }
    input.values = kept;
  }
  const Shape order = stride_order(spec);
  const bool is_dense = permuted(spec.dtype, spec.shape, order).strides == spec.strides;
  spec.shape[dim] = size;
  if (is_dense) spec.strides = permuted(spec.dtype, spec.shape, order).strides;
}

// The harness cannot know which sizes must agree. It tries those that are equal, those that are
// also equally far from the last dimension, each pair, and each alone.
std::vector<Axes> axis_groups(const Case& item) {
  constexpr std::size_t most_to_pair = 6;
  std::map<std::int64_t, Axes, std::greater<>> by_size;
  for (std::size_t i = 0; i < item.inputs.size(); ++i) {
    const Shape& shape = item.inputs[i].spec.shape;
    for (std::size_t d = 0; d < shape.size(); ++d) {
      if (shape[d] > 1) by_size[shape[d]].emplace_back(i, d);
    }
  }
  std::vector<Axes> groups;
  const auto add = [&](const Axes& axes) {
    if (std::ranges::count(groups, axes) == 0) groups.push_back(axes);
  };
  for (const auto& [size, axes] : by_size) add(axes);
  for (const auto& [size, axes] : by_size) {
    std::map<std::size_t, Axes> by_place;
    for (const Axis& axis : axes)
      by_place[item.inputs[axis.first].spec.rank() - axis.second].push_back(axis);
    for (const auto& [place, aligned] : by_place) add(aligned);
    for (std::size_t a = 0; axes.size() <= most_to_pair && a < axes.size(); ++a) {
      for (std::size_t b = 0; b < a; ++b) add({axes[b], axes[a]});
      add({axes[a]});
    }
  }
  return groups;
}

void add_cuts(const Case& item, const Axes& axes, std::int64_t size, std::vector<Case>& cases) {
  const std::int64_t whole = item.inputs[axes[0].first].spec.shape[axes[0].second];
  const bool has_values = std::ranges::any_of(item.inputs, &Input::is_given);
  for (const std::int64_t first : has_values ? Shape{0, whole - size} : Shape{0}) {
    Case& smaller = cases.emplace_back(item);
    for (const auto& [input, dim] : axes) cut_axis(smaller.inputs[input], dim, first, size);
  }
}

using NewSize = std::int64_t (*)(std::int64_t whole);

// The problem knows how its sizes are tied. Largest first.
void add_tied_cuts(const Problem& problem, const Case& item, const Shape& sizes, NewSize new_size,
                   std::vector<Case>& cases) {
  std::vector<std::size_t> order(sizes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t i) { return sizes[i]; });
  const bool has_values = std::ranges::any_of(item.inputs, &Input::is_given);
  for (const std::size_t which : order) {
    Shape fewer = sizes;
    fewer[which] = new_size(sizes[which]);
    if (fewer[which] <= 0 || fewer[which] >= sizes[which]) continue;
    std::vector<Shape> shapes;
    try {
      shapes = problem.shapes_at(item, fewer);
    } catch (const InvalidCase&) {
      continue;
    }
    for (int keeps_end = 0; keeps_end <= (has_values ? 1 : 0); ++keeps_end) {
      Case& smaller = cases.emplace_back(item);
      for (std::size_t i = 0; i < shapes.size(); ++i) {
        for (std::size_t d = 0; d < shapes[i].size(); ++d) {
          const std::int64_t cut = item.inputs[i].spec.shape[d] - shapes[i][d];
          if (cut > 0) cut_axis(smaller.inputs[i], d, keeps_end * cut, shapes[i][d]);
        }
      }
    }
  }
}

void cut_each(const Problem& problem, const Case& item, NewSize new_size,
              std::vector<Case>& cases) {
  if (const auto sizes = problem.free_sizes ? problem.free_sizes(item) : std::nullopt)
    return add_tied_cuts(problem, item, *sizes, new_size, cases);
  for (const Axes& axes : axis_groups(item)) {
    const std::int64_t whole = item.inputs[axes[0].first].spec.shape[axes[0].second];
    if (const std::int64_t size = new_size(whole); size > 0 && size < whole)
      add_cuts(item, axes, size, cases);
  }
}

std::int64_t half_of(std::int64_t whole) { return (whole + 1) / 2; }

// Which sizes depend on an attr is unknown too, so lists are halved and optional attrs left out.
void add_simpler_attrs(const Case& item, bool may_leave_out, std::vector<Case>& cases) {
  for (const auto& [name, value] : item.attrs) {
    const Shape* list = std::get_if<Shape>(&value);
    if (list == nullptr) continue;
    if (may_leave_out) cases.emplace_back(item).attrs.erase(name);
    for (std::size_t i = 0; i < list->size(); ++i) {
      if ((*list)[i] > 3) std::get<Shape>(cases.emplace_back(item).attrs.at(name))[i] /= 2;
    }
  }
}

}  // namespace

std::vector<Case> halved_cases(const Problem& problem, const Case& item) {
  std::vector<Case> cases;
  cut_each(problem, item, half_of, cases);
  add_simpler_attrs(item, false, cases);
  return cases;
}

std::vector<Case> simpler_cases(const Problem& problem, const Case& item) {
  constexpr std::size_t most_inputs_dropped = 8;
  std::vector<Case> cases;
  cut_each(problem, item, [](std::int64_t whole) { return whole / 16 + 1; }, cases);
  cut_each(problem, item, half_of, cases);
  if (item.inputs.size() > most_inputs_dropped)
    cases.emplace_back(item).inputs.resize(item.inputs.size() / 2);
  for (std::size_t i = 0; i < std::min(item.inputs.size(), most_inputs_dropped); ++i) {
    if (item.inputs.size() > 1) {
      std::vector<Input>& inputs = cases.emplace_back(item).inputs;
      inputs.erase(inputs.begin() + static_cast<std::ptrdiff_t>(i));
    }
    const TensorSpec& spec = item.inputs[i].spec;
    const TensorSpec plain = contiguous(spec.dtype, spec.shape);
    if (plain.strides != spec.strides || spec.offset != 0)
      cases.emplace_back(item).inputs[i].spec = plain;
  }
  add_simpler_attrs(item, true, cases);
  cut_each(problem, item, [](std::int64_t whole) { return whole - whole / 8; }, cases);
  cut_each(problem, item, [](std::int64_t whole) { return whole < 200 ? whole - 1 : 0; }, cases);
  return cases;
}

}  // namespace kj

#include "catalog/problems/defaults.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "base/system/errors.hpp"
#include "base/system/text.hpp"
#include "kjudge/standard.hpp"
#include "model/types/task.hpp"

namespace kj {
namespace {

// Sizes that are equal in an example are taken to be one size, and those of 1 to be broadcast.
Shape distinct_sizes(const Case& example) {
  Shape sizes;
  for (const Input& input : example.inputs) {
    for (const std::int64_t size : input.spec.shape) {
      if (size > 1 && std::ranges::count(sizes, size) == 0) sizes.push_back(size);
    }
  }
  return sizes;
}

std::optional<Shape> own_sizes(const Problem& problem, const Case& example) {
  return problem.free_sizes ? problem.free_sizes(example) : std::nullopt;
}

Shape sizes_of(const Problem& problem, const Case& example) {
  return own_sizes(problem, example).value_or(distinct_sizes(example));
}

std::vector<Shape> shapes_at(const Problem& problem, const Case& example, const Shape& new_sizes) {
  if (own_sizes(problem, example)) return problem.shapes_at(example, new_sizes);
  const Shape sizes = distinct_sizes(example);
  std::vector<Shape> shapes;
  for (const Input& input : example.inputs) {
    for (std::int64_t& size : shapes.emplace_back(input.spec.shape)) {
      if (size > 1) size = new_sizes[std::ranges::find(sizes, size) - sizes.begin()];
    }
  }
  return shapes;
}

std::optional<Case> resized(const Problem& problem, Case item, const Shape& sizes) {
  try {
    const std::vector<Shape> shapes = shapes_at(problem, item, sizes);
    for (std::size_t i = 0; i < item.inputs.size(); ++i)
      item.inputs[i] = {contiguous(item.inputs[i].spec.dtype, shapes.at(i))};
  } catch (const InvalidCase&) {
    return std::nullopt;
  }
  item.suite = Suite::quick;
  return item;
}

bool is_valid_case(const Problem& problem, const Case& item) {
  try {
    make_task(problem, item);
    return true;
  } catch (const InvalidCase&) {
    return false;
  }
}

// Each element of each intermediate result is computed 17 times where bounds are derived.
bool is_quick_to_derive(const Problem& problem, const Case& item) {
  constexpr double most_work = 2e7;
  constexpr double work_per_byte = 50;
  if (!problem.verifier) return true;
  const Cost cost = problem.cost(make_task(problem, item).item);
  return cost.operations + work_per_byte * (cost.bytes_read + cost.bytes_written) <= most_work;
}

// These fills go far from 1. On all inputs at once they may swamp what they would show on one.
bool is_extreme(const std::string& fill) { return contains({"tiny", "huge", "offset"}, fill); }

std::vector<Case> variations_of(const Problem& problem, const Case& example, bool sweeps) {
  constexpr std::size_t most_inputs_apart = 4;
  constexpr std::int64_t shorter_sweep = 259;
  std::vector<Case> cases;
  const std::optional<Case> modest = modest_case(problem, example);
  const auto add = [&](const std::string& name, const Case& item) -> Case& {
    cases.push_back(item);
    cases.back().name = sweeps ? name : "like-" + example.name + "-" + name;
    return cases.back();
  };
  if (!modest) return cases;
  for (const std::string& fill : problem.fills) {
    for (Input& input : add(fill, *modest).inputs) input.fill = fill;
    for (std::size_t i = 0;
         is_extreme(fill) && i < std::min(example.inputs.size(), most_inputs_apart); ++i)
      add(fmt::format("{}-input{}", fill, i), *modest).inputs[i].fill = fill;
  }
  for (Input& input : add("transposed", *modest).inputs) {
    Shape order(input.spec.rank());
    std::iota(order.rbegin(), order.rend(), 0);
    input.spec = permuted(input.spec.dtype, input.spec.shape, order);
  }
  const std::size_t count = sizes_of(problem, example).size();
  for (std::size_t i = 0; sweeps && i < count; ++i) {
    for (const std::int64_t size : {1, 2, 7, 8, 9, 15, 16, 17, 31, 33, 65, 1027}) {
      // The others are 3, or if that is too small for the problem, what they are in the modest
      // case.
      Shape modest_sizes = sizes_of(problem, *modest);
      modest_sizes.resize(count, 3);
      for (Shape sizes : {Shape(count, 3), modest_sizes}) {
        sizes[i] = size;
        std::optional<Case> item = resized(problem, example, sizes);
        if (!item || !is_valid_case(problem, *item)) continue;
        if (size > shorter_sweep && !is_quick_to_derive(problem, *item)) {
          sizes[i] = shorter_sweep;
          item = resized(problem, example, sizes).value_or(*item);
        }
        add(fmt::format("size{}-is-{}", i, sizes[i]), *item);
        break;
      }
    }
  }
  return cases;
}

std::vector<Case> derived_edge_cases(const Problem& problem) {
  std::vector<Case> cases;
  std::set<std::string> hashes;
  for (const Case& example : problem.benchmarks()) {
    for (Case& item : variations_of(problem, example, cases.empty())) {
      if (is_valid_case(problem, item) && hashes.insert(make_task(problem, item).hash).second)
        cases.push_back(std::move(item));
    }
  }
  return cases;
}

Case derived_random_case(const Problem& problem, const std::vector<Case>& examples,
                         Random& random) {
  for (int attempt = 0; attempt < 100; ++attempt) {
    const Case example = random.pick(examples);
    Shape sizes = sizes_of(problem, example);
    std::int64_t room = 6000;
    for (const std::int64_t i : random.permutation(std::ssize(sizes))) {
      sizes[i] = random.between(1, std::min(room, random.pick<std::int64_t>({4, 20, 70, 300})));
      room /= sizes[i];
    }
    std::optional<Case> item = resized(problem, example, sizes);
    if (!item) continue;
    const std::string fill = problem.fills.empty() ? "" : random.pick(problem.fills);
    for (Input& input : item->inputs) {
      input = {random_layout(random, input.spec.dtype, input.spec.shape, false), fill};
      if (is_extreme(fill) && item->inputs.size() > 1 && random.chance(0.5)) input.fill.clear();
    }
    if (is_valid_case(problem, *item)) return *item;
  }
  // Its sizes are tied together in some way that cannot be guessed.
  Case item = random.pick(examples);
  item.suite = Suite::quick;
  return item;
}

}  // namespace

// Small, unless the problem refuses that, as it may where a kernel must fit inside an image.
std::optional<Case> modest_case(const Problem& problem, const Case& example) {
  const Shape own = sizes_of(problem, example);
  Shape distinct = own, capped = own;
  for (std::size_t i = 0; i < own.size(); ++i) {
    distinct[i] = own.size() > 3 ? 3 + i : 19 + 24 * i;
    capped[i] = std::min<std::int64_t>(own[i], 9 + 2 * i);
  }
  for (const Shape& sizes : {distinct, capped, own}) {
    const std::optional<Case> item = resized(problem, example, sizes);
    if (item && is_valid_case(problem, *item) &&
        (sizes != distinct || sizes == own || is_quick_to_derive(problem, *item)))
      return item;
  }
  return std::nullopt;
}

Cost cost_of_touching(const Problem& problem, const Case& item) {
  Cost cost;
  for (const Input& input : item.inputs)
    cost.bytes_read += static_cast<double>(input.spec.distinct_bytes());
  for (const TensorSpec& output : problem.outputs(item))
    cost.bytes_written += static_cast<double>(output.span_bytes());
  return cost;
}

void require_standard_fills(const std::vector<std::string>& fills, const std::string& where) {
  for (const std::string& fill : fills) {
    if (!contains(standard_fills(), fill))
      throw UsageError(where + ": " + unknown_name("fill", fill, standard_fills()));
  }
}

void supply_defaults(Problem& problem) {
  const auto require = [&](bool has, const char* part) {
    if (!has) throw UsageError(fmt::format("problem {} does not set `{}`", problem.name, part));
  };
  require(problem.outputs != nullptr, "outputs");
  require(problem.reference != nullptr, "reference");
  require(problem.benchmarks && (problem.random_case || !problem.benchmarks().empty()),
          "benchmarks");
  if (!problem.generator) {
    problem.generator = standard_generator;
    if (problem.fills.empty()) problem.fills = {"normal", "ties", "sparse"};
    require_standard_fills(problem.fills, problem.name);
    add_standard_timed_fills(problem);
  }
  if (!problem.cost)
    problem.cost = [&problem](const Case& item) { return cost_of_touching(problem, item); };
  if (!problem.edge_cases) problem.edge_cases = [&problem] { return derived_edge_cases(problem); };
  if (!problem.random_case) {
    problem.random_case = [&problem, examples = problem.benchmarks()](Random& random) {
      return derived_random_case(problem, examples, random);
    };
  }
}

}  // namespace kj

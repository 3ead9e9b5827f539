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

Case resized(Case item, const Shape& new_sizes) {
  const Shape sizes = distinct_sizes(item);
  for (Input& input : item.inputs) {
    Shape shape = input.spec.shape;
    for (std::int64_t& size : shape) {
      if (size > 1) size = new_sizes[std::ranges::find(sizes, size) - sizes.begin()];
    }
    input = {contiguous(input.spec.dtype, shape)};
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

std::vector<Case> variations_of(const Problem& problem, const Case& example, bool sweeps) {
  std::vector<Case> cases;
  const std::size_t count = distinct_sizes(example).size();
  const auto add = [&](const std::string& name, const Shape& sizes) -> Case& {
    cases.push_back(resized(example, sizes));
    cases.back().name = sweeps ? name : "like-" + example.name + "-" + name;
    return cases.back();
  };
  Shape modest(count);
  for (std::size_t i = 0; i < count; ++i) modest[i] = count > 3 ? 3 + i : 19 + 24 * i;
  for (const std::string& fill : problem.fills) {
    for (Input& input : add(fill, modest).inputs) input.fill = fill;
  }
  for (Input& input : add("transposed", modest).inputs) {
    Shape order(input.spec.rank());
    std::iota(order.rbegin(), order.rend(), 0);
    input.spec = permuted(input.spec.dtype, input.spec.shape, order);
  }
  for (std::size_t i = 0; sweeps && i < count; ++i) {
    for (const std::int64_t size : {1, 2, 7, 8, 9, 15, 16, 17, 31, 33, 65, 1027}) {
      Shape sizes(count, 3);
      sizes[i] = size;
      add(fmt::format("size{}-is-{}", i, size), sizes);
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
    Shape sizes = distinct_sizes(example);
    std::int64_t room = 6000;
    for (const std::int64_t i : random.permutation(std::ssize(sizes))) {
      sizes[i] = random.between(1, std::min(room, random.pick<std::int64_t>({4, 20, 70, 300})));
      room /= sizes[i];
    }
    Case item = resized(example, sizes);
    const std::string fill = problem.fills.empty() ? "" : random.pick(problem.fills);
    for (Input& input : item.inputs)
      input = {random_layout(random, input.spec.dtype, input.spec.shape, false), fill};
    if (is_valid_case(problem, item)) return item;
  }
  // Its sizes are tied together in some way that cannot be guessed.
  Case item = random.pick(examples);
  item.suite = Suite::quick;
  return item;
}

Cost cost_of_touching(const Problem& problem, const Case& item) {
  Cost cost;
  for (const Input& input : item.inputs)
    cost.bytes_read += static_cast<double>(input.spec.distinct_bytes());
  for (const TensorSpec& output : problem.outputs(item))
    cost.bytes_written += static_cast<double>(output.span_bytes());
  return cost;
}

}  // namespace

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
    for (const std::string& fill : problem.fills) {
      if (!contains(standard_fills(), fill))
        throw UsageError(problem.name + ": " + unknown_name("fill", fill, standard_fills()));
    }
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

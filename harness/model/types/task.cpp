#include "model/types/task.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "base/system/hash.hpp"
#include "base/system/text.hpp"

namespace kj {
namespace {

void complete_attrs(const Problem& problem, Attrs& attrs) {
  for (const AttrSpec& spec : problem.attrs) {
    if (spec.default_value) attrs.try_emplace(spec.name, *spec.default_value);
    const auto found = attrs.find(spec.name);
    if (found == attrs.end()) continue;
    if (found->second.index() != static_cast<std::size_t>(spec.kind)) {
      throw InvalidCase(fmt::format("attr {} has a value of the wrong kind", spec.name));
    }
    if (!spec.choices.empty() && !contains(spec.choices, attrs.text(spec.name))) {
      throw InvalidCase(unknown_name(spec.name, attrs.text(spec.name), spec.choices));
    }
  }
}

void validate_specs(const std::vector<TensorSpec>& specs, std::string_view role) {
  if (specs.size() > limits::tensors) {
    throw InvalidCase(
        fmt::format("{} {}s are more than the limit of {}", specs.size(), role, limits::tensors));
  }
  for (std::size_t i = 0; i < specs.size(); ++i) {
    try {
      validate_spec(specs[i]);
    } catch (const InvalidCase& error) {
      throw InvalidCase(fmt::format("{} {}: {}", role, i, error.what()));
    }
  }
}

std::vector<int> in_place_of(const Task& task) {
  if (!task.problem->in_place) return {};
  std::vector<int> inputs = task.problem->in_place(task.item);
  if (std::ranges::all_of(inputs, [](int input) { return input < 0; })) return {};
  if (inputs.size() != task.outputs.size() || task.problem->distribution)
    throw InvalidCase("`in_place` must have an entry for each output, and is not for ranks");
  for (std::size_t output = 0; output < inputs.size(); ++output) {
    const int input = inputs[output];
    if (input < 0) continue;
    const auto layout_of = [](const TensorSpec& spec) {
      return std::tie(spec.dtype, spec.shape, spec.strides);
    };
    if (input >= std::ssize(task.item.inputs) ||
        layout_of(task.item.inputs[input].spec) != layout_of(task.outputs[output]))
      throw InvalidCase(
          fmt::format("output {} differs from input {}, which it updates in place", output, input));
    if (!is_dense(task.outputs[output]))
      throw InvalidCase(fmt::format(
          "input {} is updated in place, so its strides must leave no gap or overlap", input));
  }
  return inputs;
}

bool has_timed_distribution(const Task& task) {
  const Words& fills = task.problem->fills;
  return task.is_timed() && std::ranges::all_of(task.item.inputs, [&](const Input& input) {
           return !input.is_given() && (fills.empty() || input.fill == fills[0]);
         });
}

std::string hash_of(const Problem& problem, const Case& item) {
  std::string text = fmt::format("{} ranks={}", problem.name, item.ranks);
  for (const auto& [name, value] : item.attrs) {
    const auto spell = []<class T>(const T& held) {
      if constexpr (std::is_same_v<T, Shape>) {
        return to_string(held);
      } else {
        return fmt::format("{}", held);
      }
    };
    text += fmt::format(" {}={}", name, std::visit(spell, value));
  }
  for (const Input& input : item.inputs) {
    const TensorSpec& spec = input.spec;
    const std::string content =
        input.is_given()
            ? sha256({reinterpret_cast<const char*>(input.values->data()), input.values->size()})
            : input.fill;
    text += fmt::format(" {}{}{}+{}:{}", to_string(spec.dtype), to_string(spec.shape),
                        to_string(spec.strides), spec.offset, content);
  }
  return sha256(text).substr(0, 16);
}

}  // namespace

bool Task::has_given_input() const { return std::ranges::any_of(item.inputs, &Input::is_given); }

Words Task::planted_fills() const {
  return has_timed_distribution(*this) ? problem->planted_fills : Words{};
}

std::string Task::timed_fill() const {
  return has_timed_distribution(*this) ? problem->varied_fill : "";
}

std::vector<TensorSpec> Task::input_specs() const {
  std::vector<TensorSpec> specs(item.inputs.size());
  std::ranges::transform(item.inputs, specs.begin(), &Input::spec);
  return specs;
}

double Task::work() const {
  double work = problem->cost(item).operations;
  for (const Input& input : item.inputs) work += static_cast<double>(input.spec.count());
  for (const TensorSpec& output : outputs) work += static_cast<double>(output.count());
  return work;
}

std::int64_t Task::input_bytes() const {
  std::int64_t bytes = 0;
  for (const Input& input : item.inputs) bytes += input.spec.span_bytes();
  return bytes;
}

std::int64_t Task::output_bytes() const {
  std::int64_t bytes = 0;
  for (const TensorSpec& output : outputs) bytes += output.span_bytes();
  return bytes;
}

void validate_spec(const TensorSpec& spec) {
  if (spec.rank() > limits::dimensions) {
    throw InvalidCase(fmt::format("{} dimensions are more than the limit of {}", spec.rank(),
                                  limits::dimensions));
  }
  if (spec.strides.size() != spec.rank()) {
    throw InvalidCase(fmt::format("strides {} do not match shape {} (give one for each dimension)",
                                  to_string(spec.strides), to_string(spec.shape)));
  }
  // In floating point, so that nothing overflows on the way to being refused.
  double count = 1;
  double span = 1;
  for (std::size_t d = 0; d < spec.rank(); ++d) {
    if (spec.shape[d] < 0)
      throw InvalidCase(fmt::format("shape {} has a negative size", to_string(spec.shape)));
    if (spec.strides[d] < 0)
      throw InvalidCase(fmt::format("strides {} must not be negative", to_string(spec.strides)));
    count *= static_cast<double>(std::max<std::int64_t>(spec.shape[d], 1));
    span += static_cast<double>(std::max<std::int64_t>(spec.shape[d] - 1, 1)) *
            static_cast<double>(spec.strides[d]);
  }
  if (count > static_cast<double>(limits::elements)) {
    throw InvalidCase(fmt::format("shape {} is too large: the limit is {} elements",
                                  to_string(spec.shape), limits::elements));
  }
  if (span * static_cast<double>(element_bytes(spec.dtype)) >
      static_cast<double>(limits::span_bytes)) {
    throw InvalidCase(
        fmt::format("strides {} are too large: a tensor may span at most {} of memory",
                    to_string(spec.strides), bytes_text(limits::span_bytes)));
  }
  if (spec.offset < 0 || spec.offset > limits::offset) {
    throw InvalidCase(
        fmt::format("offset {} is out of range (use 0..{})", spec.offset, limits::offset));
  }
}

Shape stride_order(const TensorSpec& spec) {
  Shape order(spec.rank());
  std::iota(order.begin(), order.end(), 0);
  // Of two with one stride, that of size 1 must be the inner for the strides to come out the same.
  std::ranges::stable_sort(order, std::greater{}, [&](std::int64_t d) {
    return std::pair(spec.strides[d], spec.shape[d] > 1);
  });
  return order;
}

bool is_dense(const TensorSpec& spec) {
  const TensorSpec dense = permuted(spec.dtype, spec.shape, stride_order(spec));
  for (std::size_t d = 0; d < spec.rank(); ++d) {
    if (spec.shape[d] > 1 && spec.strides[d] != dense.strides[d]) return spec.count() == 0;
  }
  return true;
}

void number_repeated_names(std::vector<Task>& tasks) {
  std::set<std::pair<const Problem*, std::string>> names;
  std::map<std::pair<const Problem*, std::string>, int> last_numbers;
  for (Task& task : tasks) {
    const std::string written = task.item.name;
    int& number = last_numbers.try_emplace({task.problem, written}, 1).first->second;
    while (!names.emplace(task.problem, task.item.name).second)
      task.item.name = fmt::format("{}#{}", written, ++number);
  }
}

Task make_task(const Problem& problem, Case item) {
  Task task{.problem = &problem, .item = std::move(item)};
  validate_specs(task.input_specs(), "input");
  task.stated_attrs = task.item.attrs;
  complete_attrs(problem, task.item.attrs);
  for (Input& input : task.item.inputs) {
    if (problem.fills.empty()) break;
    if (input.fill.empty()) input.fill = problem.fills[0];
    if (!contains(problem.fills, input.fill) && !contains(problem.planted_fills, input.fill) &&
        input.fill != problem.varied_fill)
      throw InvalidCase(unknown_name("fill", input.fill, problem.fills));
  }
  if (task.item.ranks > 1 && !problem.distribution) {
    throw InvalidCase(
        fmt::format("{} is not a distributed problem, so it takes no \"ranks\"", problem.name));
  }
  if (problem.resolve) problem.resolve(task.item);
  task.outputs = problem.outputs(task.item);
  validate_specs(task.outputs, "output");
  task.in_place = in_place_of(task);
  task.hash = hash_of(problem, task.item);
  return task;
}

}  // namespace kj

// cdist_backward's signature, validation and cost model.
#include <fmt/format.h>

#include <array>
#include <cmath>
#include <limits>

#include "cdist_backward.hpp"

namespace cdist_backward {
namespace {

constexpr std::array input_names{"grad", "x1", "x2", "dist"};

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
  throw kj::InvalidCase(fmt::format(format, std::forward<Args>(args)...));
}

void check_dtypes_and_ranks(const kj::Case& item) {
  if (item.inputs.size() != input_names.size()) {
    refuse("cdist_backward takes 4 inputs (grad, x1, x2, dist), not {}", item.inputs.size());
  }
  const kj::DType dtype = item.inputs[grad_input].spec.dtype;
  for (std::size_t n = 0; n < input_names.size(); ++n) {
    const kj::TensorSpec& input = item.inputs[n].spec;
    if (input.dtype != kj::DType::float32 && input.dtype != kj::DType::float64) {
      refuse("{} has dtype {} (use float32 or float64)", input_names[n],
             kj::to_string(input.dtype));
    }
    if (input.dtype != dtype) {
      refuse("mixed dtypes: grad is {} but {} is {} (give all four inputs one dtype)",
             kj::to_string(dtype), input_names[n], kj::to_string(input.dtype));
    }
    if (input.rank() < 2) {
      refuse("{} has shape {}, but needs at least 2 dimensions", input_names[n],
             kj::to_string(input.shape));
    }
  }
}

kj::Dims batch_of(const kj::TensorSpec& x) { return kj::Dims(x.shape).first(x.rank() - 2); }

std::vector<kj::TensorSpec> outputs(const kj::Case& item) {
  check_dtypes_and_ranks(item);
  const double p = item.attrs.real("p");
  if (std::isnan(p)) refuse("p is NaN (use p >= 0, or \"inf\")");
  if (p < 0) refuse("p = {} is negative (use p >= 0, or \"inf\")", p);

  const kj::TensorSpec& x1 = item.inputs[x1_input].spec;
  const kj::TensorSpec& x2 = item.inputs[x2_input].spec;
  if (x1.size(-1) != x2.size(-1)) {
    refuse("x1 has {} columns but x2 has {} (their last dimensions must match)", x1.size(-1),
           x2.size(-1));
  }
  const std::optional<kj::Shape> batch = kj::broadcast(batch_of(x1), batch_of(x2));
  if (!batch) {
    refuse("the batch shapes of x1 and x2, {} and {}, do not broadcast",
           kj::to_string(batch_of(x1)), kj::to_string(batch_of(x2)));
  }
  const auto batched = [&](Index rows, Index columns) {
    kj::Shape shape = *batch;
    shape.push_back(rows);
    shape.push_back(columns);
    return shape;
  };
  const kj::Shape pairs = batched(x1.size(-2), x2.size(-2));
  for (const Operand operand : {grad_input, dist_input}) {
    const kj::Shape& shape = item.inputs[operand].spec.shape;
    if (shape != pairs) {
      refuse("{} has shape {}, but x1 and x2 call for {}", input_names[operand],
             kj::to_string(shape), kj::to_string(pairs));
    }
  }
  std::vector gradients{kj::contiguous(x1.dtype, batched(x1.size(-2), x1.size(-1)))};
  if (item.attrs.text("wrt") == "both") {
    gradients.push_back(kj::contiguous(x1.dtype, batched(x2.size(-2), x2.size(-1))));
  }
  return gradients;
}

template <class T>
void check_values(const kj::View<const T>& input, Operand operand) {
  if (input.count() == 0) return;
  const bool holds_points = operand == x1_input || operand == x2_input;
  kj::Shape position(input.rank(), 0);
  do {
    const T value = input.at(position);
    const auto refuse_value = [&](const char* why) {
      refuse("{}{} is {}, but {}", input_names[operand], kj::to_string(position), value, why);
    };
    if (!std::isfinite(value)) refuse_value("inputs must be finite");
    if (operand == dist_input && value < 0) refuse_value("a distance cannot be negative");
    if (holds_points && std::abs(value) > std::numeric_limits<T>::max() / 2) {
      refuse_value("differences overflow beyond half of the dtype's largest value");
    }
  } while (kj::advance(position, input.shape));
}

void validate_values(const kj::Case& item, kj::Tensors inputs) {
  for (const Operand operand : {grad_input, x1_input, x2_input, dist_input}) {
    if (!item.inputs[operand].is_given()) continue;
    kj::dispatch(kj::float_types, inputs[operand].dtype,
                 [&]<class T>() { check_values(inputs[operand].view<const T>(), operand); });
  }
}

kj::Cost cost(const kj::Case& item) {
  const double p = item.attrs.real("p");
  const double terms = static_cast<double>(item.inputs[grad_input].spec.count()) *
                       static_cast<double>(item.inputs[x1_input].spec.size(-1));
  kj::Cost least;
  for (const kj::TensorSpec& gradient : outputs(item)) {
    least.bytes_written += static_cast<double>(gradient.span_bytes());
    if (p != 0) least.operations += 2 * terms;
  }
  if (least.operations == 0) return least;
  for (const Operand operand : {grad_input, x1_input, x2_input, dist_input}) {
    if (operand == dist_input && p == 1) continue;
    least.bytes_read += static_cast<double>(item.inputs[operand].spec.distinct_bytes());
  }
  return least;
}

}  // namespace
}  // namespace cdist_backward

void kj_describe_problem(kj::Problem& problem) {
  problem = {
      .name = "cdist_backward",
      .summary = "The gradient of the p-norm distances between two sets of points",
      .attrs = {{"p", kj::AttrKind::real, 2.0},
                {"wrt", kj::AttrKind::text, std::string("x1"), {"x1", "both"}}},
      .fills = cdist_backward::fills(),
      .planted_fills = {"rare", "planted"},
      .peers = {"torch_eager", "jax_jit", "torch_matmul", "torch_cuda", "torch_compile",
                "torch_cuda_compile", "cublas"},
      .outputs = cdist_backward::outputs,
      .validate_values = cdist_backward::validate_values,
      .edge_cases = cdist_backward::edge_cases,
      .random_case = cdist_backward::random_case,
      .benchmarks = cdist_backward::benchmarks,
      .generator = cdist_backward::generator,
      .reference = cdist_backward::reference,
      .cost = cdist_backward::cost,
      .varied_fill = "varied",
  };
}

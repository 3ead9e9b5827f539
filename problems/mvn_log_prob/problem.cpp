// mvn_log_prob's signature and cost model.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "mvn_log_prob.hpp"

namespace mvn_log_prob {
namespace {

constexpr std::array input_names{"value", "loc", "matrix"};

// The dimensions of input `index` that are not batch dimensions.
std::size_t event_rank(std::size_t index) { return index == 2 ? 2 : 1; }

kj::Dims batch_of(const kj::Case& item, std::size_t index) {
  const kj::Dims shape = item.inputs[index].spec.shape;
  return shape.first(shape.size() - event_rank(index));
}

void check_each_input(const kj::Case& item) {
  const kj::DType dtype = item.inputs[0].spec.dtype;
  if (dtype != kj::DType::float32 && dtype != kj::DType::float64) {
    throw kj::InvalidCase(fmt::format(
        "mvn_log_prob does not take dtype {} (use float32 or float64)", kj::to_string(dtype)));
  }
  for (std::size_t i = 0; i < input_names.size(); ++i) {
    const kj::TensorSpec& spec = item.inputs[i].spec;
    if (spec.dtype != dtype) {
      throw kj::InvalidCase(
          fmt::format("mixed dtypes: value is {} but {} is {} (use one dtype for all three)",
                      kj::to_string(dtype), input_names[i], kj::to_string(spec.dtype)));
    }
    if (spec.rank() < event_rank(i)) {
      throw kj::InvalidCase(fmt::format("{} has shape {}, too few dimensions (use {})",
                                        input_names[i], kj::to_string(spec.shape),
                                        i == 2 ? "[..., n, n]" : "[..., n]"));
    }
  }
}

void check_event_size(const kj::Case& item) {
  const kj::TensorSpec& matrix = item.inputs[2].spec;
  const std::int64_t n = matrix.size(-1);
  if (matrix.size(-2) != n) {
    throw kj::InvalidCase(
        fmt::format("matrix is not square: its shape is {}", kj::to_string(matrix.shape)));
  }
  for (std::size_t i = 0; i < 2; ++i) {
    if (const std::int64_t size = item.inputs[i].spec.size(-1); size != n) {
      throw kj::InvalidCase(
          fmt::format("event sizes do not match: the last dimension of {} has size {} but the "
                      "matrix is {} by {}",
                      input_names[i], size, n, n));
    }
  }
  if (n == 0) throw kj::InvalidCase("the event size n is 0 (it must be at least 1)");
}

void check_matrix_can_be_generated(const kj::TensorSpec& matrix) {
  if (matrix.size(-1) == 1 || matrix.count() == 0) return;
  const kj::Dims strides = matrix.strides;
  if (std::ranges::count(strides.last(2), 0) > 0 || kj::may_overlap({matrix.shape, strides})) {
    throw kj::InvalidCase(
        fmt::format("no valid matrix can be generated with strides {}, under which its entries "
                    "overlap (give its values, or other strides)",
                    kj::to_string(strides)));
  }
}

std::vector<kj::TensorSpec> outputs(const kj::Case& item) {
  if (item.inputs.size() != input_names.size()) {
    throw kj::InvalidCase(fmt::format("mvn_log_prob takes 3 inputs (value, loc, matrix), not {}",
                                      item.inputs.size()));
  }
  check_each_input(item);
  check_event_size(item);
  if (!item.inputs[2].is_given()) check_matrix_can_be_generated(item.inputs[2].spec);

  std::optional<kj::Shape> batch = kj::broadcast(batch_of(item, 0), batch_of(item, 1));
  if (batch) batch = kj::broadcast(*batch, batch_of(item, 2));
  if (!batch) {
    throw kj::InvalidCase(
        fmt::format("the batch shapes do not broadcast: value {}, loc {}, matrix {}",
                    kj::to_string(batch_of(item, 0)), kj::to_string(batch_of(item, 1)),
                    kj::to_string(batch_of(item, 2))));
  }
  return {kj::contiguous(item.inputs[0].spec.dtype, *batch)};
}

// The share of a matrix that lies in the cache lines of one triangle.
double triangle_share(const kj::TensorSpec& matrix) {
  const std::int64_t n = matrix.size(-1);
  const std::int64_t per_line = 64 / kj::element_bytes(matrix.dtype);
  std::int64_t entries = 0;
  for (std::int64_t i = 0; i < n; ++i) entries += std::min(n, (i / per_line + 1) * per_line);
  return static_cast<double>(entries) / static_cast<double>(n * n);
}

kj::Cost cost(const kj::Case& item) {
  const kj::TensorSpec out = outputs(item)[0];
  if (out.count() == 0) return {};
  const auto bytes = [&](std::size_t index) {
    return static_cast<double>(item.inputs[index].spec.distinct_bytes());
  };
  const kj::TensorSpec& matrix = item.inputs[2].spec;
  const auto n = static_cast<double>(matrix.size(-1));
  const double matrices = bytes(2) / (n * n * static_cast<double>(kj::element_bytes(out.dtype)));
  const double factoring = param_of(item) == Param::scale_tril ? 0 : n * n * n / 3;
  return {.bytes_read = bytes(0) + bytes(1) + bytes(2) * triangle_share(matrix),
          .bytes_written = static_cast<double>(out.span_bytes()),
          .operations = static_cast<double>(out.count()) * n * (n + 3) + matrices * factoring};
}

}  // namespace
}  // namespace mvn_log_prob

void kj_describe_problem(kj::Problem& problem) {
  problem = {
      .name = "mvn_log_prob",
      .summary = "The log-density of a multivariate normal, over broadcast batches",
      .attrs = {{"param",
                 kj::AttrKind::text,
                 std::string("scale_tril"),
                 {"scale_tril", "covariance", "precision"}}},
      .fills = mvn_log_prob::fills(),
      .planted_fills = {"rare", "planted", "sparse"},
      .peers = {"torch_eager", "jax_jit", "torch_cuda", "torch_compile", "torch_cuda_compile",
                "cublas"},
      .outputs = mvn_log_prob::outputs,
      .validate_values = mvn_log_prob::validate_values,
      .edge_cases = mvn_log_prob::edge_cases,
      .random_case = mvn_log_prob::random_case,
      .benchmarks = mvn_log_prob::benchmarks,
      .generator = mvn_log_prob::generator,
      .reference = mvn_log_prob::reference,
      .cost = mvn_log_prob::cost,
      .varied_fill = "varied",
  };
}

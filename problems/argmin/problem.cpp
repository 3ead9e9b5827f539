// argmin's signature, validation and cost model.
#include <fmt/format.h>

#include <algorithm>

#include "argmin.hpp"

namespace argmin {
namespace {

std::vector<kj::TensorSpec> outputs(const kj::Case& item) {
  if (item.inputs.size() != 1) {
    throw kj::InvalidCase(fmt::format("argmin takes 1 input, not {}", item.inputs.size()));
  }
  const kj::TensorSpec& x = item.inputs[0].spec;
  if (kj::is_complex(x.dtype) || x.dtype == kj::DType::boolean ||
      std::ranges::count(kj::dtypes, x.dtype, &kj::DTypeInfo::dtype) == 0) {
    throw kj::InvalidCase(fmt::format(
        "argmin does not take dtype {} (use uint8, a signed integer, or a real floating "
        "dtype of at least 16 bits)",
        kj::to_string(x.dtype)));
  }
  const bool keepdim = item.attrs.flag("keepdim");
  if (!item.attrs.has("dim")) {
    if (x.count() == 0)
      throw kj::InvalidCase("an empty input has no minimum (give a dim whose size is not 0)");
    return {kj::contiguous(kj::DType::int64, kj::Shape(keepdim ? x.rank() : 0, 1))};
  }
  const std::size_t dim = kj::checked_dim(item.attrs.integer("dim"), x.rank());
  kj::Shape shape;
  for (std::size_t d = 0; d < x.rank(); ++d) {
    if (d == dim && x.shape[d] == 0) {
      throw kj::InvalidCase(fmt::format("dim {} is empty (size 0), so it has no minimum", dim));
    }
    if (d != dim) shape.push_back(x.shape[d]);
    if (d == dim && keepdim) shape.push_back(1);
  }
  return {kj::contiguous(kj::DType::int64, shape)};
}

kj::Cost cost(const kj::Case& item) {
  return {.bytes_read = static_cast<double>(item.inputs[0].spec.distinct_bytes()),
          .bytes_written = static_cast<double>(outputs(item)[0].span_bytes())};
}

}  // namespace
}  // namespace argmin

void kj_describe_problem(kj::Problem& problem) {
  problem = {
      .name = "argmin",
      .summary = "The index of the first minimum, along one dimension or over all",
      .attrs = {{"dim", kj::AttrKind::integer}, {"keepdim", kj::AttrKind::flag, false}},
      .fills = argmin::fills(),
      .planted_fills = {"rare", "planted"},
      .peers = {"torch_eager", "jax_jit", "numpy_argmin", "torch_cuda", "torch_compile",
                "torch_cuda_compile", "cub"},
      .outputs = argmin::outputs,
      .edge_cases = argmin::edge_cases,
      .random_case = argmin::random_case,
      .benchmarks = argmin::benchmarks,
      .generator = argmin::generator,
      .reference = argmin::reference,
      .cost = argmin::cost,
      .varied_fill = "varied",
  };
}

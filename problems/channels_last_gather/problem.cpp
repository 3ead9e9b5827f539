// channels_last_gather's signature, validation and output layout.
#include <fmt/format.h>

#include <algorithm>

#include "channels_last_gather.hpp"
#include "common/copying.hpp"

namespace channels_last_gather {
namespace {

bool has_channels(std::size_t rank) { return rank == 4 || rank == 5; }

bool is_channels_last(const kj::Input& input) {
  const kj::TensorSpec& x = input.spec;
  if (!has_channels(x.rank()) || x.strides[1] == 0 || x.count() == 0) return false;
  // In 128 bits, a stride times a size cannot overflow.
  const auto reach_of = [&](std::size_t d) { return __int128_t{x.strides[d]} * x.shape[d]; };
  __int128_t reach = reach_of(1);
  for (std::size_t d = x.rank() - 1; d > 1; --d) {
    if (x.strides[d] < reach) return false;
    reach = reach_of(d);
  }
  return x.strides[0] >= reach && reach != x.strides[1];
}

void check_joinable(const kj::TensorSpec& first, const kj::TensorSpec& x, std::size_t number,
                    std::size_t dim) {
  if (x.dtype != first.dtype) {
    throw kj::InvalidCase(fmt::format("input {} has dtype {}, but input 0 has {} (use one dtype)",
                                      number, kj::to_string(x.dtype), kj::to_string(first.dtype)));
  }
  if (x.rank() != first.rank()) {
    throw kj::InvalidCase(
        fmt::format("input {} has rank {}, but input 0 has rank {} (use one rank)", number,
                    x.rank(), first.rank()));
  }
  for (std::size_t d = 0; d < x.rank(); ++d) {
    if (d == dim || x.shape[d] == first.shape[d]) continue;
    throw kj::InvalidCase(fmt::format(
        "input {} has shape {} and input 0 has {}: sizes differ in dim {} (only dim {} may differ)",
        number, kj::to_string(x.shape), kj::to_string(first.shape), d, dim));
  }
}

kj::Shape joined_shape(const kj::Case& item) {
  if (item.inputs.empty() || std::ssize(item.inputs) > copying::most_parts) {
    throw kj::InvalidCase(fmt::format("channels_last_gather takes 1 to {} inputs, not {}",
                                      copying::most_parts, item.inputs.size()));
  }
  const kj::TensorSpec& first = item.inputs[0].spec;
  const std::size_t dim = copying::checked_dim(item, first);
  kj::Shape shape = first.shape;
  for (std::size_t number = 1; number < item.inputs.size(); ++number) {
    const kj::TensorSpec& x = item.inputs[number].spec;
    check_joinable(first, x, number, dim);
    if (__builtin_add_overflow(shape[dim], x.shape[dim], &shape[dim])) {
      throw kj::InvalidCase(fmt::format("the sum of the sizes in dim {} overflows 64 bits", dim));
    }
  }
  return shape;
}

std::vector<kj::TensorSpec> outputs(const kj::Case& item) {
  const kj::Shape shape = joined_shape(item);
  const std::string& format = item.attrs.text("memory_format");
  if (format == "channels_last" && !has_channels(shape.size())) {
    throw kj::InvalidCase(fmt::format(
        "memory_format channels_last needs rank 4 or 5, not rank {} (use preserve or contiguous)",
        shape.size()));
  }
  const bool is_last = format == "channels_last" ||
                       (format == "preserve" && std::ranges::all_of(item.inputs, is_channels_last));
  const kj::DType dtype = item.inputs[0].spec.dtype;
  copying::check_dtype(dtype);
  return {is_last ? copying::channels_last(dtype, shape) : kj::contiguous(dtype, shape)};
}

}  // namespace
}  // namespace channels_last_gather

void kj_describe_problem(kj::Problem& problem) {
  using namespace channels_last_gather;
  problem = {
      .name = "channels_last_gather",
      .summary = "Concatenate tensors, keeping the channels-last layout",
      .attrs = {{"dim", kj::AttrKind::integer, std::int64_t{0}},
                {"memory_format",
                 kj::AttrKind::text,
                 std::string("preserve"),
                 {"preserve", "contiguous", "channels_last"}}},
      .fills = copying::fills(),
      .planted_fills = {"specials"},
      .peers = {"torch_eager", "torch_cuda", "torch_compile", "torch_cuda_compile"},
      .outputs = outputs,
      .edge_cases = edge_cases,
      .random_case = random_case,
      .benchmarks = benchmarks,
      .generator = copying::generator,
      .reference = reference,
      .cost = [](const kj::Case& item) { return copying::cost(item, outputs(item)); },
  };
}

// channels_last_scatter's signature, validation and output layouts.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "channels_last_scatter.hpp"
#include "common/copying.hpp"

namespace channels_last_scatter {
namespace {

void check_output_count(std::int64_t count, const std::string& attr) {
  if (count >= 1 && count <= copying::most_parts) return;
  throw kj::InvalidCase(
      fmt::format("{} gives {} outputs (use 1 to {})", attr, count, copying::most_parts));
}

kj::Shape even_sizes(std::int64_t size, std::int64_t chunks) {
  if (chunks < 1) throw kj::InvalidCase(fmt::format("chunks is {} (use 1 or more)", chunks));
  const std::int64_t each = size == 0 ? 0 : (size - 1) / chunks + 1;
  const std::int64_t count = size == 0 ? chunks : (size - 1) / each + 1;
  check_output_count(count, fmt::format("chunks = {} on size {}", chunks, size));
  kj::Shape sizes(count, each);
  sizes.back() = size - (count - 1) * each;
  return sizes;
}

kj::Shape listed_sizes(std::int64_t size, const kj::Shape& sizes, std::size_t dim) {
  check_output_count(std::ssize(sizes), "chunk_sizes");
  __int128_t sum = 0;
  for (const std::int64_t each : sizes) {
    if (each < 0) {
      throw kj::InvalidCase(
          fmt::format("chunk_sizes has the negative size {} (use 0 or more)", each));
    }
    sum += each;
  }
  if (sum != size) {
    throw kj::InvalidCase(
        fmt::format("chunk_sizes {} sum to {}, but must add up to {}, the size of dim {}",
                    kj::to_string(sizes), sum, size, dim));
  }
  return sizes;
}

// Outermost first. Dimensions with stride 0 stay where they are, and the others sort round them.
kj::Shape stride_order(const kj::Shape& shape, const kj::Shape& strides) {
  kj::Shape order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  kj::Shape sorted = order;
  std::erase_if(sorted, [&](std::int64_t d) { return strides[d] == 0; });
  std::ranges::stable_sort(sorted, std::greater{},
                           [&](std::int64_t d) { return std::pair(strides[d], shape[d]); });
  auto next = sorted.begin();
  for (std::int64_t& d : order) {
    if (strides[d] != 0) d = *next++;
  }
  return order;
}

std::vector<kj::TensorSpec> outputs(const kj::Case& item) {
  copying::check_dtype(item.inputs[0].spec.dtype);
  std::vector<kj::TensorSpec> chunks;
  for (const std::int64_t size : chunk_sizes(item)) {
    const kj::TensorSpec& x = item.inputs[0].spec;
    kj::Shape shape = x.shape;
    shape[copying::checked_dim(item, x)] = size;
    chunks.push_back(kj::permuted(x.dtype, shape, stride_order(shape, x.strides)));
  }
  return chunks;
}

}  // namespace

kj::Shape chunk_sizes(const kj::Case& item) {
  if (item.inputs.size() != 1) {
    throw kj::InvalidCase(
        fmt::format("channels_last_scatter takes 1 input, not {}", item.inputs.size()));
  }
  const kj::TensorSpec& x = item.inputs[0].spec;
  const std::size_t dim = copying::checked_dim(item, x);
  const bool has_chunks = item.attrs.has("chunks");
  if (has_chunks == item.attrs.has("chunk_sizes")) {
    throw kj::InvalidCase(
        fmt::format("give exactly one of chunks and chunk_sizes (the case has {})",
                    has_chunks ? "both" : "neither"));
  }
  return has_chunks ? even_sizes(x.shape[dim], item.attrs.integer("chunks"))
                    : listed_sizes(x.shape[dim], item.attrs.list("chunk_sizes"), dim);
}

}  // namespace channels_last_scatter

void kj_describe_problem(kj::Problem& problem) {
  using namespace channels_last_scatter;
  problem = {
      .name = "channels_last_scatter",
      .summary = "Cut a tensor into dense chunks, keeping its layout",
      .attrs = {{"dim", kj::AttrKind::integer, std::int64_t{0}},
                {"chunks", kj::AttrKind::integer},
                {"chunk_sizes", kj::AttrKind::list}},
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

#include "kjudge/case.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

namespace kj {

std::int64_t TensorSpec::span_bytes() const {
  if (count() == 0) return 0;
  std::int64_t last = 0;
  for (std::size_t d = 0; d < rank(); ++d) last += (shape[d] - 1) * strides[d];
  return (last + 1) * element_bytes(dtype);
}

std::int64_t TensorSpec::distinct_bytes() const {
  std::int64_t bytes = element_bytes(dtype);
  for (std::size_t d = 0; d < rank(); ++d) bytes *= strides[d] == 0 ? 1 : shape[d];
  return std::min(bytes, span_bytes());
}

TensorSpec permuted(DType dtype, Shape shape, Dims order) {
  Shape strides(shape.size());
  std::int64_t step = 1;
  for (std::size_t i = order.size(); i-- > 0;) {
    strides[order[i]] = step;
    if (__builtin_mul_overflow(step, std::max<std::int64_t>(shape[order[i]], 1), &step)) {
      throw InvalidCase(fmt::format("shape {} overflows a 64-bit element count", to_string(shape)));
    }
  }
  return {dtype, std::move(shape), std::move(strides)};
}

TensorSpec contiguous(DType dtype, Shape shape) {
  Shape order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  return permuted(dtype, std::move(shape), order);
}

TensorSpec random_layout(Random& random, DType dtype, Shape shape, bool allow_zero_strides) {
  TensorSpec spec = contiguous(dtype, std::move(shape));
  if (random.chance(0.5)) spec.offset = random.between(1, 17);
  if (random.chance(0.4)) return spec;
  const bool has_gaps = random.chance(0.6);
  std::int64_t step = has_gaps ? random.pick({1, 1, 2, 3}) : 1;
  for (const std::int64_t d : random.permutation(std::ssize(spec.shape))) {
    if (allow_zero_strides && random.chance(0.1)) {
      spec.strides[d] = 0;
      continue;
    }
    spec.strides[d] = step;
    step *= std::max<std::int64_t>(spec.shape[d], 1);
    if (has_gaps) step += random.pick({0, 0, 1, 5});
  }
  return spec;
}

bool may_overlap(const Layout& layout) {
  std::vector<std::pair<std::int64_t, std::int64_t>> strides_and_sizes;
  for (std::size_t d = 0; d < layout.rank(); ++d) {
    if (layout.shape[d] > 1 && layout.strides[d] > 0) {
      strides_and_sizes.emplace_back(layout.strides[d], layout.shape[d]);
    }
  }
  std::ranges::sort(strides_and_sizes);
  std::int64_t reach = 0;
  for (const auto& [stride, size] : strides_and_sizes) {
    if (stride <= reach) return true;
    reach += stride * (size - 1);
  }
  return false;
}

std::string to_string(Dims dims) { return fmt::format("[{}]", fmt::join(dims, ", ")); }

std::size_t checked_dim(std::int64_t dim, std::size_t rank) {
  // As in PyTorch, a 0-d tensor answers to dim 0 and -1.
  const auto limit = static_cast<std::int64_t>(std::max<std::size_t>(rank, 1));
  if (dim < -limit || dim >= limit) {
    throw InvalidCase(fmt::format("dim {} is out of range for a {}-d input (use {}..{})", dim, rank,
                                  -limit, limit - 1));
  }
  return wrap_dim(dim, limit);
}

std::optional<Shape> broadcast(Dims first, Dims second) {
  if (first.size() < second.size()) std::swap(first, second);
  Shape shape(first.begin(), first.end());
  for (std::size_t d = 0; d < second.size(); ++d) {
    std::int64_t& size = shape[d + first.size() - second.size()];
    if (size == 1) size = second[d];
    if (second[d] != 1 && second[d] != size) return std::nullopt;
  }
  return shape;
}

Input given(TensorSpec spec, const std::vector<double>& values) {
  if (std::ssize(values) != spec.count()) {
    throw InvalidCase(
        fmt::format("{} values do not fill shape {}", values.size(), to_string(spec.shape)));
  }
  auto bytes = std::make_shared<std::vector<std::byte>>(values.size() * element_bytes(spec.dtype));
  dispatch(storable_types, spec.dtype, [&]<class T>() {
    for (std::size_t i = 0; i < values.size(); ++i) {
      const auto element = static_cast<T>(values[i]);
      std::memcpy(bytes->data() + i * sizeof(T), &element, sizeof(T));
    }
  });
  return {.spec = std::move(spec), .values = std::move(bytes)};
}

}  // namespace kj

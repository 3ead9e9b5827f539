// distributed_irfft2's edge cases, random cases and benchmarks.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "distributed_irfft2.hpp"

namespace distributed_irfft2 {
namespace {

using kj::DType;
using kj::Shape;

kj::TensorSpec singles(Shape shape) { return kj::contiguous(DType::complex64, std::move(shape)); }

kj::Case make(std::string name, kj::Input x, kj::Attrs attrs = {}) {
  return {.name = std::move(name), .attrs = std::move(attrs), .inputs = {std::move(x)}};
}

// The case whose result has `shape`, from the half spectrum over its last two dimensions.
kj::Case giving(std::string name, Shape shape, std::string fill = "",
                DType dtype = DType::complex64) {
  const Shape s(shape.end() - 2, shape.end());
  shape.back() = shape.back() / 2 + 1;
  return make(std::move(name), {kj::contiguous(dtype, shape), std::move(fill)}, {{"s", s}});
}

std::vector<kj::Case> rules() {
  return {
      make("default-size-is-global", {singles({24, 13})}),
      make("norm-backward", {singles({8, 5})}, {{"norm", "backward"}}),
      make("norm-forward", {singles({8, 5})}, {{"norm", "forward"}}),
      giving("nyquist-column", {2, 24, 48}, "edges"),
      giving("odd-width-has-no-nyquist", {2, 24, 47}, "edges"),
      giving("planes-of-any-scale", {37, 8, 8}, "planted"),
      giving("one-peak", {48, 96}, "flat"),
      make("rows-cut", {singles({2, 29, 9})}, {{"s", Shape{12, 16}}}),
      make("rows-padded", {singles({2, 5, 9})}, {{"s", Shape{22, 16}}}),
      make("columns-cut", {singles({8, 30})}, {{"s", Shape{8, 10}}}),
      make("columns-padded", {singles({8, 3})}, {{"s", Shape{8, 72}}}),
      make("one-column", {singles({24, 1})}, {{"s", Shape{24, 24}}}),
      giving("one-point", {3, 1, 1}),
      giving("one-row", {1, 70}),
      giving("width-one", {70, 1}),
      make("empty-batch", {singles({0, 8, 5})}),
      make("no-rows", {singles({2, 0, 5})}, {{"s", Shape{4, 8}}}),
      make("no-columns", {singles({2, 8, 0})}, {{"s", Shape{8, 8}}}),
  };
}

std::vector<kj::Case> layouts() {
  return {
      make("dims-swapped", {singles({2, 21, 34})}, {{"dim", Shape{-1, -2}}}),
      make("batch-last", {singles({18, 19, 5}), "planted"}, {{"dim", Shape{0, 1}}}),
      make("batch-between", {singles({2, 24, 3, 25})}, {{"dim", Shape{1, 3}}}),
      make("transposed", {{DType::complex64, {40, 21}, {1, 40}}}),
      make("gaps", {{DType::complex128, {2, 16, 17}, {1000, 57, 3}, 1}}),
      make("misaligned", {{DType::complex64, {64, 33}, {33, 1}, 1}}),
      make("broadcast-batch", {{DType::complex64, {3, 8, 9}, {0, 9, 1}}}),
      make("broadcast-rows", {{DType::complex64, {16, 9}, {0, 1}}}),
      make("broadcast-columns", {{DType::complex64, {16, 9}, {1, 0}}}),
      make("sliding-windows", {{DType::complex64, {3, 24, 13}, {5, 2, 1}}}),
  };
}

// Lengths for every kind of FFT, and enough work to be cut into several messages.
std::vector<kj::Case> sizes() {
  return {
      giving("small-primes", {2, 7 * 11, 13 * 3}),
      giving("large-primes", {211, 257}),
      giving("large-primes-double", {101, 2 * 127}, "", DType::complex128),
      giving("one-large-plane", {600, 1080}, "smooth"),
      giving("large-planes-uneven", {3, 375, 486}, "planted"),
      giving("large-plane-double", {256, 640}, "sparse", DType::complex128),
      giving("many-small-planes", {3001, 6, 10}, "planted"),
      giving("long-rows", {6, 20'000}),
      giving("long-columns", {20'000, 6}),
  };
}

kj::Case benchmark(const std::string& prefix, const Shape& shape, kj::Suite suite,
                   DType dtype = DType::complex64) {
  std::string name;
  for (const std::int64_t size : shape) name += fmt::format("{}{}", name.empty() ? "" : "x", size);
  if (dtype == DType::complex128) name += "-complex128";
  kj::Case item = giving(prefix + name, shape, "", dtype);
  item.suite = suite;
  return item;
}

}  // namespace

std::vector<kj::Case> edge_cases() {
  std::vector<kj::Case> cases = rules();
  for (kj::Case& item : layouts()) cases.push_back(std::move(item));
  for (kj::Case& item : sizes()) cases.push_back(std::move(item));
  // Every remainder of a 512-bit vector of floats, in both dimensions.
  for (std::int64_t size = 17; size <= 32; ++size) {
    cases.push_back(giving(fmt::format("{}x{}", 49 - size, size), {2, 49 - size, size}));
  }
  return cases;
}

kj::Case random_case(kj::Random& random) {
  // Multiples of 24 are cut evenly by 1, 2, 3, 4, 6 and 8 ranks, which the upstream algorithm
  // needs.
  const bool regular = random.chance(0.3);
  const auto draw_size = [&] {
    if (regular) return 24 * random.between(1, 3);
    return random.between(1, random.pick({4, 12, 40, 40, 130}));
  };
  const Shape s{draw_size(), draw_size()};

  Shape shape(random.pick({2, 2, 3, 3, 4, 5}));
  const std::int64_t rank = std::ssize(shape);
  for (std::int64_t& size : shape) size = random.between(1, s[0] * s[1] * rank < 600 ? 5 : 2);
  if (random.chance(0.02)) shape[0] = 0;
  Shape dim = regular || random.chance(0.4) ? Shape{rank - 2, rank - 1} : random.permutation(rank);
  dim.resize(2);
  shape[dim[0]] = !regular && random.chance(0.3) ? random.between(1, 2 * s[0]) : s[0];
  shape[dim[1]] = random.chance(0.3) ? random.between(1, s[1]) : s[1] / 2 + 1;

  kj::Attrs attrs{{"norm", random.pick({"ortho", "backward", "forward"})}};
  if (shape[dim[1]] < 2 || random.chance(0.8)) attrs["s"] = s;
  for (std::int64_t& d : dim) d -= random.chance(0.5) ? rank : 0;
  attrs["dim"] = dim;
  const DType dtype = random.pick({DType::complex64, DType::complex128});
  const std::string fill = random.chance(0.4) ? "bell" : random.pick(fills());
  return make("", {kj::random_layout(random, dtype, shape), fill}, attrs);
}

std::vector<kj::Case> benchmarks() {
  constexpr kj::Suite quick = kj::Suite::quick;
  constexpr kj::Suite full = kj::Suite::full;
  return {
      benchmark("", {2, 10, 720, 1440}, full),
      benchmark("", {1, 2048, 2048}, full),
      benchmark("", {8, 512, 512}, quick),
      benchmark("", {256, 64, 64}, quick),
      benchmark("small-", {1, 32, 64}, quick),
      benchmark("extra-", {4, 512, 512}, full, DType::complex128),
      benchmark("extra-", {2, 721, 1009}, full),
      benchmark("large-", {64, 720, 1440}, full),
      benchmark("gpu-", {136, 720, 1440}, kj::Suite::gpu),
      benchmark("gpu-", {32'768, 64, 64}, kj::Suite::gpu),
  };
}

}  // namespace distributed_irfft2

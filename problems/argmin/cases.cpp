// argmin's edge cases, random cases and benchmarks.
#include <fmt/format.h>

#include <array>
#include <limits>
#include <utility>

#include "argmin.hpp"

namespace argmin {
namespace {

using kj::DType;
using Dim = std::optional<std::int64_t>;
constexpr Dim all = std::nullopt;

constexpr std::array real_dtypes{DType::float16, DType::bfloat16, DType::float32,
                                 DType::float64, DType::uint8,    DType::int8,
                                 DType::int16,   DType::int32,    DType::int64};

kj::Case make(std::string name, kj::Input x, Dim dim, kj::Suite suite = kj::Suite::quick) {
  kj::Case item{.name = std::move(name), .inputs = {std::move(x)}, .suite = suite};
  if (dim) item.attrs["dim"] = *dim;
  return item;
}

kj::TensorSpec floats(kj::Shape shape) { return kj::contiguous(DType::float32, std::move(shape)); }

std::vector<kj::Case> rules() {
  constexpr double inf = std::numeric_limits<double>::infinity();
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  std::vector<kj::Case> cases{
      make("first-tie-wins", kj::given(floats({5}), {3, 1, 2, 1, 1}), all),
      make("first-nan-wins", kj::given(floats({5}), {3, -inf, nan, -inf, nan}), all),
      make("all-infinite", kj::given(floats({3}), {inf, inf, inf}), 0),
      make("signed-zeros-tie", kj::given(floats({2, 2}), {0.0, -0.0, -0.0, 0.0}), 1),
      make("denormals-differ", kj::given(floats({3}), {3e-45, 1.5e-45, 3e-45}), 0),
      make("flat-index-of-transposed",
           kj::given({DType::float32, {2, 3}, {1, 2}}, {5, 4, 0, 0, 2, 3}), all),
      make("zero-dimensional", {floats({})}, -1),
      make("zero-dimensional-all", {floats({})}, all),
      make("empty-output", {floats({0, 3})}, 1),
      make("size-one-dim", {floats({37, 1})}, 1),
      make("broadcast-reduced", {{DType::float32, {70, 9}, {0, 1}}}, 0),
      make("broadcast-kept", {{DType::float32, {5, 70}, {0, 1}}}, 1),
      make("broadcast-all", {{DType::float32, {3, 40, 5}, {1, 0, 3}}}, all),
      make("sliding-windows", {{DType::float32, {50, 40}, {1, 1}}, "ties"}, 1),
      make("keepdim", {floats({3, 19, 5}), "planted"}, -2),
  };
  cases.back().attrs["keepdim"] = true;
  return cases;
}

// Sizes at which an index no longer fits 8 bits, 16 bits, a float or 31 bits.
std::vector<kj::Case> long_lines() {
  return {
      make("index-beyond-16-bits", {floats({2, 70'001}), "late"}, 1),
      make("index-beyond-16-bits-columns", {kj::contiguous(DType::int16, {66'000, 17}), "late"}, 0),
      make("index-beyond-8-bits-columns", {kj::contiguous(DType::int8, {700, 67}), "late"}, 0),
      make("index-beyond-24-bits", {floats({(1 << 24) + 1002}), "late"}, all),
      make("index-beyond-31-bits",
           {kj::contiguous(DType::int8, {(std::int64_t{1} << 31) + 77}), "late"}, 0,
           kj::Suite::full),
      make("ties-across-threads", {floats({300'007}), "ties"}, all),
      make("nans-across-threads", {floats({3, 200'003}), "extremes"}, 1),
      make("ties-across-threads-columns", {floats({100'003, 5}), "ties"}, 0),
      make("falling", {floats({2, 150'001}), "falling"}, 1),
      make("all-of-transposed", {{DType::float32, {601, 523}, {1, 601}}, "ties"}, all),
  };
}

}  // namespace

std::vector<kj::Case> edge_cases() {
  std::vector<kj::Case> cases = rules();
  for (kj::Case& item : long_lines()) cases.push_back(std::move(item));
  for (const DType dtype : real_dtypes) {
    const std::string name = kj::to_string(dtype);
    cases.push_back(make(name + "-rows", {kj::contiguous(dtype, {67, 331}), "planted"}, 1));
    cases.push_back(make(name + "-columns", {kj::contiguous(dtype, {331, 131}), "planted"}, 0));
    cases.push_back(
        make(name + "-aligned-columns", {kj::contiguous(dtype, {67, 64}), "planted"}, 0));
    cases.push_back(make(name + "-short-rows", {kj::contiguous(dtype, {259, 5}), "planted"}, 1));
    cases.push_back(make(name + "-gaps", {{dtype, {33, 67}, {211, 3}, 1}, "planted"}, 1));
  }
  // Every remainder of a 512-bit vector of floats, below and above one vector.
  for (std::int64_t size = 2; size <= 33; ++size) {
    cases.push_back(make(fmt::format("rows-of-{}", size), {floats({41, size}), "planted"}, 1));
    if (size > 16)
      cases.push_back(make(fmt::format("{}-columns", size), {floats({41, size}), "planted"}, 0));
  }
  return cases;
}

kj::Case random_case(kj::Random& random) {
  // One case in eight is large enough to be split between threads.
  std::int64_t room = random.chance(0.125) ? 400'000 : 6'000;
  kj::Shape drawn(random.pick({0, 1, 1, 2, 2, 2, 3, 3, 4, 5}));
  for (const std::int64_t d : random.permutation(std::ssize(drawn))) {
    const std::int64_t limit =
        std::min(random.pick<std::int64_t>({1, 4, 20, 70, 300, room, room}), room);
    drawn[d] = random.between(1, limit);
    room /= drawn[d];
  }
  const std::int64_t rank = std::max<std::int64_t>(std::ssize(drawn), 1);
  const Dim dim = random.chance(0.25) ? all : Dim(random.between(-rank, rank - 1));
  if (dim && rank > 1 && random.chance(0.03)) drawn[(*dim + rank + 1) % rank] = 0;

  const DType dtype = random.chance(0.25) ? DType::float32 : random.pick(real_dtypes);
  const std::string fill = random.chance(0.3) ? "planted" : random.pick(fills());
  kj::Case item = make("", {kj::random_layout(random, dtype, drawn), fill}, dim);
  item.attrs["keepdim"] = random.chance(0.3);
  return item;
}

std::vector<kj::Case> benchmarks() {
  constexpr kj::Suite full = kj::Suite::full;
  return {
      make("4096x4096-dim1", {floats({4096, 4096})}, 1),
      make("4096x4096-dim0", {floats({4096, 4096})}, 0, full),
      make("16777216-all", {floats({16'777'216})}, all),
      make("4x4194304-dim1", {floats({4, 4'194'304})}, 1, full),
      make("2097152x8-dim1", {floats({2'097'152, 8})}, 1, full),
      make("2097152x8-dim0", {floats({2'097'152, 8})}, 0, full),
      make("8x21x512x512-dim1", {floats({8, 21, 512, 512})}, 1, full),
      make("32x128256-dim1-bfloat16", {kj::contiguous(DType::bfloat16, {32, 128'256})}, 1),
      make("4096x4096-dim1-int8", {kj::contiguous(DType::int8, {4096, 4096})}, 1, full),
      make("small-8x1000-dim1", {floats({8, 1000})}, 1),
      make("extra-32x21x128x128-dim1-channels-last",
           {kj::permuted(DType::float32, {32, 21, 128, 128}, kj::Shape{0, 2, 3, 1})}, 1, full),
      make("large-8192x16384-dim1", {floats({8192, 16384})}, 1, full),
      make("gpu-16384x16384-dim0", {floats({16384, 16384})}, 0, kj::Suite::gpu),
      make("gpu-4200x128256-dim1-bfloat16", {kj::contiguous(DType::bfloat16, {4200, 128'256})}, 1,
           kj::Suite::gpu),
  };
}

}  // namespace argmin

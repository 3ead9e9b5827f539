// mvn_log_prob's edge cases, random cases and benchmarks.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "mvn_log_prob.hpp"

namespace mvn_log_prob {
namespace {

using kj::DType;
using kj::Shape;
using Index = std::int64_t;
using Cases = std::vector<kj::Case>;

constexpr std::array params{"scale_tril", "covariance", "precision"};

struct Sizes {
  Shape value, loc, matrix;  // batch shapes
  Index n;
};

Shape followed_by(Shape shape, Index size) {
  shape.push_back(size);
  return shape;
}

kj::Case make(std::string name, const Sizes& sizes, const std::string& param = "scale_tril",
              const std::string& fill = "", DType dtype = DType::float32) {
  const auto input = [&](const Shape& outer) {
    return kj::Input{kj::contiguous(dtype, followed_by(outer, sizes.n)), fill};
  };
  return {
      .name = std::move(name),
      .attrs = {{"param", param}},
      .inputs = {input(sizes.value), input(sizes.loc), input(followed_by(sizes.matrix, sizes.n))}};
}

kj::Case with_strides(kj::Case item, std::size_t input, Shape strides) {
  item.inputs[input].spec.strides = std::move(strides);
  return item;
}

kj::Case with_values(kj::Case item, std::size_t input, const std::vector<double>& values) {
  item.inputs[input] = kj::given(item.inputs[input].spec, values);
  return item;
}

kj::Case in_gpu_suite(kj::Case item) {
  item.suite = kj::Suite::gpu;
  return item;
}

kj::Case in_full_suite(kj::Case item) {
  item.suite = kj::Suite::full;
  return item;
}

// A Gaussian process's covariance: its eigenvalues fall quickly, down to the noise on its diagonal.
std::vector<double> squared_exponential(Index n, double noise) {
  std::vector<double> entries;
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < n; ++j) {
      entries.push_back(i == j ? 1 + noise : std::exp(static_cast<double>((i - j) * (j - i)) / 32));
    }
  }
  return entries;
}

Cases rules() {
  constexpr double inf = std::numeric_limits<double>::infinity();
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  return {
      make("one-sample", {{}, {}, {}, 5}),
      make("no-samples", {{0}, {}, {}, 3}),
      make("no-matrices", {{4, 1}, {}, {0}, 3}, "covariance"),
      make("only-loc-has-a-batch", {{}, {37}, {}, 6}),
      make("only-matrix-has-a-batch", {{}, {}, {37}, 6}, "precision"),
      make("each-has-its-own-batch", {{5, 1, 1}, {7, 1}, {3}, 4}, "covariance"),
      make("interleaved-batches", {{3, 4, 5, 2, 3}, {5, 1, 1}, {4, 1, 2, 1}, 7}),
      with_values(make("nan-and-infinity-stay-in-their-samples", {{6}, {}, {}, 2}), 0,
                  {nan, 0, 1, 2, 0, inf, -inf, inf, inf, nan, 3, 4}),
      with_values(make("nan-in-loc", {{9, 1}, {2}, {}, 2}), 1, {0, nan, 1, 2}),
      with_values(make("symmetric-only-to-rounding", {{9}, {}, {}, 2}, "covariance"), 2,
                  {1, 0.9, 0.900002, 1}),
      with_values(make("gaussian-process", {{50}, {}, {}, 24}, "covariance"), 2,
                  squared_exponential(24, 1e-3)),
      with_strides(make("expanded-matrix", {{70}, {70}, {70}, 9}, "covariance"), 2, {0, 9, 1}),
      with_strides(make("expanded-value", {{70}, {70}, {}, 9}), 0, {0, 1}),
      with_strides(make("constant-loc", {{70}, {}, {}, 9}), 1, {0}),
      with_strides(make("sliding-windows", {{70}, {}, {}, 9}), 0, {1, 1}),
      with_strides(make("transposed-value", {{70}, {}, {}, 9}), 0, {1, 70}),
      with_strides(make("column-major-matrix", {{45}, {}, {}, 530}), 2, {1, 530}),
      with_strides(make("column-major-matrices", {{21}, {}, {21}, 10}), 2, {100, 1, 10}),
      with_strides(make("column-major-one-sample", {{}, {}, {}, 70}), 2, {1, 70}),
  };
}

// Every way to share matrices, at sizes that threads will split.
void add_batch_patterns(Cases& cases, const std::string& param, DType dtype) {
  const std::array<std::pair<const char*, Sizes>, 6> patterns{{
      {"one-matrix", {{1501}, {}, {}, 13}},
      {"short-events", {{2, 5003}, {2, 1}, {2, 1}, 3}},
      {"mixture", {{131, 1}, {19}, {19}, 10}},
      {"matrix-per-sample", {{403}, {403}, {403}, 7}},
      {"big-matrix", {{21}, {21}, {}, 141}},
      {"big-matrix-per-sample", {{5}, {5}, {5}, 67}},
  }};
  for (const auto& [name, sizes] : patterns) {
    cases.push_back(make(fmt::format("{}-{}-{}", name, param, kj::to_string(dtype)), sizes, param,
                         "planted", dtype));
  }
}

// Keeps each dimension of `batch` with the given chance, and sometimes drops leading ones.
Shape random_part(kj::Random& random, Shape batch, double chance) {
  for (Index& size : batch) size = random.chance(chance) ? size : 1;
  while (!batch.empty() && batch.front() == 1 && random.chance(0.7)) batch.erase(batch.begin());
  return batch;
}

}  // namespace

Cases edge_cases() {
  Cases cases = rules();
  for (const std::string param : params) {
    for (const DType dtype : {DType::float32, DType::float64}) {
      add_batch_patterns(cases, param, dtype);
      for (const char* fill : {"sparse", "far", "huge", "tiny", "correlated"}) {
        cases.push_back(make(fmt::format("{}-{}-{}", fill, param, kj::to_string(dtype)),
                             {{3, 35}, {3, 1}, {3, 1}, 12}, param, fill, dtype));
      }
    }
  }
  // Every remainder of a 512-bit vector of floats, in the event size and in the sample count.
  for (Index n = 1; n <= 33; ++n) {
    cases.push_back(
        make(fmt::format("event-size-{}", n), {{47 + n}, {}, {}, n}, params[n % params.size()]));
  }
  // Short events in long runs, with one loc or with one each.
  for (Index n = 1; n <= 8; ++n) {
    for (const DType dtype : {DType::float32, DType::float64}) {
      const Shape loc = (n + kj::element_bytes(dtype) / 4) % 2 == 0 ? Shape{203} : Shape{2, 1};
      cases.push_back(make(fmt::format("long-runs-n{}-{}", n, kj::to_string(dtype)),
                           {{2, 203}, loc, {}, n}, params[n % params.size()], "planted", dtype));
    }
  }
  return cases;
}

kj::Case random_case(kj::Random& random) {
  const Index n = random.between(1, random.pick({3, 4, 9, 9, 20, 40, 80}));
  // One case in eight is large enough to be split between threads.
  Index room = (random.chance(0.125) ? 600'000 : 40'000) / (n * n + 40);
  Shape batch(random.pick({0, 1, 1, 2, 2, 2, 3, 3, 4}));
  for (const Index d : random.permutation(std::ssize(batch))) {
    batch[d] = random.between(1, std::min(random.pick<Index>({2, 5, 20, 70, room}), room));
    room /= batch[d];
  }
  if (!batch.empty() && random.chance(0.02)) batch[random.below(std::ssize(batch))] = 0;

  const Sizes sizes{random_part(random, batch, 0.85), random_part(random, batch, 0.35),
                    random_part(random, batch, 0.4), n};
  const std::string param = random.pick(params);
  const std::string fill = random.pick(fills());
  const DType dtype = random.chance(0.7) ? DType::float32 : DType::float64;
  kj::Case item = make("", sizes, param, fill, dtype);
  for (std::size_t i = 0; i < item.inputs.size(); ++i) {
    kj::TensorSpec& spec = item.inputs[i].spec;
    spec = kj::random_layout(random, dtype, spec.shape, /*allow_zero_strides=*/i < 2);
  }
  for (std::size_t d = 0; d < sizes.matrix.size(); ++d) {
    if (random.chance(0.15)) item.inputs[2].spec.strides[d] = 0;
  }
  return item;
}

Cases benchmarks() {
  return {
      make("6x8000-n8", {{6, 8000}, {}, {6, 1}, 8}),
      make("65536-n32", {{65536}, {}, {}, 32}),
      in_full_suite(make("8192-n256", {{8192}, {}, {}, 256})),
      in_full_suite(make("1000000-n3", {{1'000'000}, {}, {}, 3})),
      in_full_suite(make("4096x1-n16-mixture-of-64", {{4096, 1}, {64}, {64}, 16})),
      in_full_suite(make("16384-n8-matrix-per-sample", {{16384}, {16384}, {16384}, 8})),
      in_full_suite(make("256x8x32-n64", {{256, 8, 32}, {8, 1}, {8, 1}, 64})),
      in_full_suite(make("64-n2048", {{64}, {}, {}, 2048})),
      make("small-64-n8", {{64}, {}, {}, 8}),
      in_full_suite(with_strides(make("extra-16384-n16-stride-0", {{16384}, {}, {16384}, 16}), 2,
                                 {0, 16, 1})),
      in_full_suite(make("extra-2048-n128-covariance", {{2048}, {}, {}, 128}, "covariance")),
      in_full_suite(
          make("extra-16x1024-n16-precision", {{16, 1024}, {1024}, {1024}, 16}, "precision")),
      in_full_suite(
          make("extra-32768-n32-float64", {{32768}, {}, {}, 32}, "scale_tril", "", DType::float64)),
      in_full_suite(make("large-1048576-n32", {{1 << 20}, {}, {}, 32})),
      in_gpu_suite(make("gpu-8388608-n32", {{1 << 23}, {}, {}, 32})),
      in_gpu_suite(make("gpu-64x32768-n128", {{64, 32'768}, {64, 1}, {64, 1}, 128})),
  };
}

}  // namespace mvn_log_prob

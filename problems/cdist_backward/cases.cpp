// cdist_backward's edge cases, random cases and benchmarks.
#include <fmt/format.h>

#include <array>
#include <limits>
#include <utility>

#include "cdist_backward.hpp"

namespace cdist_backward {
namespace {

using kj::DType;
constexpr double inf = std::numeric_limits<double>::infinity();
constexpr std::array norms{0.5, 1.0, 1.5, 2.0, 3.0, inf, 0.8, 1.7, 4.5};

struct Form {
  Index r1, r2, m;
  double p = 2;
  bool both = true;
  std::string fill{};
  DType dtype = DType::float32;
  kj::Shape batch1{}, batch2{};
};

kj::Case make(std::string name, const Form& form, kj::Suite suite = kj::Suite::quick) {
  const auto input = [&](kj::Shape shape, Index rows, Index columns) {
    shape.push_back(rows);
    shape.push_back(columns);
    return kj::Input{kj::contiguous(form.dtype, std::move(shape)), form.fill};
  };
  const kj::Input pairs = input(*kj::broadcast(form.batch1, form.batch2), form.r1, form.r2);
  return {.name = std::move(name),
          .attrs = {{"p", form.p}, {"wrt", std::string(form.both ? "both" : "x1")}},
          .inputs = {pairs, input(form.batch1, form.r1, form.m),
                     input(form.batch2, form.r2, form.m), pairs},
          .suite = suite};
}

kj::Case with_strides(kj::Case item, Operand operand, kj::Shape strides) {
  item.inputs[operand].spec.strides = std::move(strides);
  return item;
}

kj::Case with_values(kj::Case item, Operand operand, const std::vector<double>& values) {
  item.inputs[operand] = kj::given(item.inputs[operand].spec, values);
  return item;
}

void add_rules(std::vector<kj::Case>& cases) {
  for (const double p : {0.0, 0.5, 1.0, 1.7, 2.0, inf}) {
    // Coincident points, equal coordinates of either zero, and a tie for the largest difference.
    const kj::Case item = make(fmt::format("equal-and-tied-p{}", p), {1, 3, 3, p});
    cases.push_back(with_values(with_values(item, x1_input, {-0.0, 2, 3}), x2_input,
                                {0, 0, 5, 0, 2, 3, 1, 1, 2}));
  }
  cases.push_back(make("no-rows-in-x1", {0, 5, 3}));
  cases.push_back(make("no-rows-in-x2", {5, 0, 3}));
  cases.push_back(make("no-columns", {4, 5, 0}));
  cases.push_back(make("no-batches", {4, 5, 3, 2, true, "", DType::float32, {0}, {1}}));
  cases.push_back(make("one-of-each", {1, 1, 1}));
  cases.push_back(make("one-row-in-x1", {1, 301, 37}));
  cases.push_back(make("one-row-in-x2", {301, 1, 37}));
  cases.push_back(make("p0", {19, 23, 17, 0}));
  cases.push_back(make("p0.01", {19, 43, 17, 0.01}));
  cases.push_back(make("p0.1", {19, 43, 33, 0.1}));
  cases.push_back(make("p12", {19, 43, 33, 12}));
  cases.push_back(make("p100", {19, 43, 33, 100}));
  cases.push_back(make("p100-float64", {19, 43, 33, 100, true, "", DType::float64}));
}

void add_layouts(std::vector<kj::Case>& cases) {
  for (const Index m : {3, 31}) {
    const auto add = [&](const char* name, Operand operand, kj::Shape strides) {
      const Form form{19, 67, m, 2, true, "", DType::float32, {2}, {2}};
      cases.push_back(
          with_strides(make(fmt::format("{}-m{}", name, m), form), operand, std::move(strides)));
    };
    add("grad-of-a-sum", grad_input, {0, 0, 0});
    add("transposed-grad", grad_input, {19 * 67, 1, 19});
    add("gaps-in-dist", dist_input, {3000, 141, 2});
    add("transposed-x1", x1_input, {19 * m, 1, 19});
    add("expanded-x2", x2_input, {0, m, 1});
    add("sliding-x2", x2_input, {5, 1, 1});
    cases.push_back(make(fmt::format("broadcast-batches-m{}", m),
                         {9, 67, m, 2, true, "", DType::float32, {3, 1}, {2}}));
  }
}

// Enough work for several threads and blocks, with sparse gradients so that the bound is tight.
void add_large(std::vector<kj::Case>& cases) {
  cases.push_back(make("many-pairs", {301, 530, 48, 2, true, "sparse"}));
  cases.push_back(make("many-pairs-few-columns", {301, 2100, 3, 2, true, "sparse"}));
  cases.push_back(make("long-x1", {9001, 7, 19, 1, true, "planted"}));
  cases.push_back(make("long-x2", {7, 9001, 31, 2, false, "sparse"}));
  cases.push_back(make("long-x2-few-columns", {3, 70'001, 2, inf, true, "planted"}));
  cases.push_back(make("many-columns", {13, 17, 1031, 3}));
  cases.push_back(make("many-batches", {2, 3, 5, 2, true, "", DType::float32, {3001}, {3001}}));
  cases.push_back(make("three-batches", {70, 90, 32, 1.5, true, "", DType::float32, {3}, {}}));
}

// They are cases of their own, so that a peer which fails them can still be timed on those shapes.
void add_timed_shapes_far_from_origin(std::vector<kj::Case>& cases) {
  for (kj::Case& item : benchmarks()) {
    if (item.attrs.real("p") != 2 || item.name.starts_with("large-") ||
        item.suite == kj::Suite::gpu)
      continue;
    item.name = "far-" + item.name;
    item.inputs[grad_input].fill = "sparse";
    item.inputs[x1_input].fill = "far";
    cases.push_back(std::move(item));
  }
}

kj::Case benchmark(const std::string& prefix, Index batch, Form form, kj::Suite suite) {
  form.batch1 = form.batch2 = {batch};
  return make(fmt::format("{}{}x{}x{}x{}-p{}{}{}", prefix, batch, form.r1, form.r2, form.m, form.p,
                          form.both ? "-both" : "", form.dtype == DType::float64 ? "-float64" : ""),
              form, suite);
}

}  // namespace

std::vector<kj::Case> edge_cases() {
  std::vector<kj::Case> cases;
  add_rules(cases);
  add_layouts(cases);
  add_large(cases);
  add_timed_shapes_far_from_origin(cases);
  for (const DType dtype : {DType::float32, DType::float64}) {
    const std::string type = kj::to_string(dtype);
    for (const double p : norms) {
      for (const Index m : {3, 31}) {
        const std::string name = fmt::format("{}-p{}-m{}", type, p, m);
        cases.push_back(make(name, {7, 67, m, p, false, "bell", dtype}));
        cases.push_back(make(name + "-planted", {21, 67, m, p, true, "planted", dtype}));
      }
    }
    for (const double p : {0.5, 2.0, 3.0, 1.7}) {
      cases.push_back(make(fmt::format("{}-p{}-close-points-far-from-origin", type, p),
                           {11, 13, 16, p, true, "far", dtype}));
      for (const char* fill : {"tiny", "huge"}) {
        cases.push_back(
            make(fmt::format("{}-p{}-{}", type, p, fill), {11, 13, 16, p, true, fill, dtype}));
      }
    }
  }
  // Every remainder of a 512-bit vector of floats, along either dimension that a vector may take.
  for (Index size = 1; size <= 33; ++size) {
    cases.push_back(make(fmt::format("{}-columns", size), {5, 63 + size, size}));
    if (size <= 16) cases.push_back(make(fmt::format("{}-rows-in-x2", size), {37, size, 4}));
  }
  return cases;
}

kj::Case random_case(kj::Random& random) {
  // One case in eight is large enough to be split between threads.
  Index room = random.chance(0.125) ? 300'000 : 12'000;
  Form form{.r1 = 1, .r2 = 1, .m = 1};
  form.p = random.chance(0.2) ? 2 : random.pick(norms);
  if (random.chance(0.1)) form.p = random.pick({0.0, 0.25, 0.3 + 7 * random.uniform()});
  form.both = random.chance(0.5);
  form.fill = random.pick(fills());
  form.dtype = random.chance(0.65) ? DType::float32 : DType::float64;

  for (Index rank = random.pick({0, 0, 1, 1, 2, 3}); rank > 0; --rank) {
    const Index size = random.between(1, 3);
    room /= size;
    for (kj::Shape* batch : {&form.batch1, &form.batch2}) {
      if (!batch->empty() || random.chance(0.8)) batch->push_back(random.chance(0.75) ? size : 1);
    }
  }
  const std::array sizes{&form.r1, &form.r2, &form.m};
  for (const Index d : random.permutation(3)) {
    const auto limit = random.pick<Index>({4, 20, 20, 70, 70, 300});
    *sizes[d] = random.between(1, std::min(limit, room));
    room /= *sizes[d];
  }
  if (random.chance(0.02)) *random.pick(sizes) = 0;

  kj::Case item = make("", form);
  for (const Operand operand : {grad_input, x1_input, x2_input, dist_input}) {
    // With a stride of 0, `dist` could not hold the true distances.
    kj::TensorSpec& spec = item.inputs[operand].spec;
    spec = kj::random_layout(random, form.dtype, spec.shape, operand != dist_input);
  }
  return item;
}

std::vector<kj::Case> benchmarks() {
  constexpr kj::Suite quick = kj::Suite::quick;
  constexpr kj::Suite full = kj::Suite::full;
  return {
      benchmark("", 1, {1024, 1024, 128, 2, false}, full),
      benchmark("", 1, {1024, 1024, 128, 1, false}, full),
      benchmark("", 1, {1024, 1024, 128, inf, false}, full),
      benchmark("", 1, {512, 512, 64, 0.5, false}, full),
      benchmark("", 1, {512, 512, 64, 1.5, false}, full),
      benchmark("", 1, {512, 512, 64, 3, false}, full),
      benchmark("", 1, {2048, 2048, 3, 2, false}, full),
      benchmark("", 64, {128, 128, 32, 2, false}, quick),
      benchmark("", 16, {300, 100, 4, 1, false}, quick),
      benchmark("", 1, {16, 65'536, 64, 2, false}, full),
      benchmark("small-", 1, {32, 32, 16, 2, false}, quick),
      benchmark("extra-", 1, {1024, 1024, 128, 2, true}, full),
      benchmark("extra-", 1, {2048, 2048, 3, 2, true}, full),
      benchmark("extra-", 1, {512, 512, 64, 1, true}, full),
      benchmark("extra-", 1, {512, 512, 64, 1.7, false}, full),
      benchmark("extra-", 1, {512, 512, 64, 2, false, "", DType::float64}, full),
      benchmark("large-", 1, {4096, 4096, 32, 2, false}, full),
      benchmark("gpu-", 1, {12'288, 12'288, 3, 2, false}, kj::Suite::gpu),
      benchmark("gpu-", 128, {1024, 1024, 8, 2, false}, kj::Suite::gpu),
  };
}

}  // namespace cdist_backward

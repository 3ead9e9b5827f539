// Generating into any layout, and checking outputs in any layout.
#include <gtest/gtest.h>

#include "engine/backends/ranks/messages.hpp"
#include "engine/check.hpp"
#include "engine/verify/answers.hpp"
#include "kjudge/generate.hpp"

namespace kj {
namespace {

Shape random_shape(Random& random) {
  Shape shape(random.between(0, 3));
  for (std::int64_t& size : shape) size = random.pick({1, 2, 3, 7, 20});
  if (!shape.empty() && random.chance(0.1)) shape[0] = 1500;
  return shape;
}

TEST(Generate, AnElementsValueDependsOnItsLogicalIndexAlone) {
  Random random(Noise(3));
  for (int trial = 0; trial < 200; ++trial) {
    const TensorSpec spec = random_layout(random, DType::int64, random_shape(random), false);
    Buffers buffers(TensorRole::output, {spec}, 2, Alignment::tight);
    buffers.poison(2, Noise(trial));
    const auto x = buffers.tensors(trial % 2)[0].view<std::int64_t>();
    generate(x, [](std::int64_t index) { return index; });
    for (std::int64_t i = 0; i < x.count(); ++i)
      ASSERT_EQ(x.flat(i), i) << to_string(spec.shape) << to_string(spec.strides);
    ASSERT_FALSE(buffers.damaged_canary(2));
  }
}

std::optional<Failure> failure_of(const Answers& answers, const Buffers& outputs) {
  Outcome outcome;
  outcome.attempt([&] { outcome.error_ratio = answers.compare(outputs, 0); });
  return outcome.failure;
}

TEST(Answers, FindTheFirstWrongElementInAnyOrderOfDimensions) {
  Random random(Noise(4));
  for (int trial = 0; trial < 100; ++trial) {
    const Shape shape = random_shape(random);
    const std::vector<TensorSpec> specs{
        permuted(DType::float64, shape, random.permutation(std::ssize(shape)))};
    const Shape row_major = contiguous(DType::float64, shape).strides;
    const Answers answers(specs, {[&](int, Dims position) {
                            return Expected::near(
                                static_cast<double>(offset_of(position, row_major)), 0.5);
                          }},
                          every_element, Noise(0), {});
    const Buffers outputs(TensorRole::output, specs, 1, Alignment::tight);
    const auto y = outputs.tensors(0)[0].view<double>();
    generate(y, [](std::int64_t index) { return static_cast<double>(index) + 0.25; });
    ASSERT_EQ(answers.compare(outputs, 0), 0.5);

    const std::int64_t first = random.below(y.count());
    y.flat(y.count() - 1) = y.flat(first) = -1;
    ASSERT_EQ(offset_of(failure_of(answers, outputs).value().element.value().index, row_major),
              first);
  }
}

TEST(Answers, SpotChecksCatchOneElementInAHundred) {
  const std::vector<TensorSpec> specs{contiguous(DType::int32, {1'000'000})};
  const Answers answers(specs, {[](int, Dims) { return Expected::exactly(std::int32_t{1}); }}, 2000,
                        Noise(5), {});
  EXPECT_FALSE(answers.is_whole());
  const Buffers outputs(TensorRole::output, specs, 1, Alignment::aligned);
  generate(outputs.tensors(0)[0].view<std::int32_t>(),
           [](std::int64_t index) { return index % 100 == 50 ? 0 : 1; });
  EXPECT_TRUE(failure_of(answers, outputs));
}

TEST(Answers, PoisonDoesNotPassForAnExpectedNan) {
  const std::vector<TensorSpec> specs{contiguous(DType::float32, {1})};
  const Answers answers(specs, {[](int, Dims) { return Expected::nan(); }}, every_element, Noise(0),
                        {});
  Buffers outputs(TensorRole::output, specs, 1, Alignment::aligned);
  outputs.poison(1, Noise(6));
  EXPECT_TRUE(failure_of(answers, outputs));
  outputs.tensors(0)[0].view<float>()(0) = std::numeric_limits<float>::quiet_NaN();
  EXPECT_FALSE(failure_of(answers, outputs));
}

TEST(Check, ABuiltInCaseTooLargeForTheMachineIsSkipped) {
  const Problem problem;
  const Task task{.problem = &problem,
                  .item = {.inputs = {{contiguous(DType::float64, {std::int64_t{1} << 40})}}}};
  const Solution solution;
  WorkerPool pool({});
  const Failure failure = check_case(task, {&solution}, pool).at(&solution).failure.value();
  EXPECT_EQ(failure.verdict, Verdict::skipped);
  EXPECT_NE(failure.cause.find("needs 8.0 TiB"), std::string::npos) << failure.cause;
}

}  // namespace
}  // namespace kj

// Short floats, the rule for one element, the statistics and the floor.
#include <gtest/gtest.h>

#include <cmath>

#include "base/statistics/estimate.hpp"
#include "engine/timing/roofline.hpp"
#include "kjudge/random.hpp"
#include "model/tensors/error_ratio.hpp"

namespace kj {
namespace {

template <class T>
void expect_correct_rounding() {
  for (std::uint16_t bits = 0; bits < T::infinity_bits - 1; ++bits) {
    const double low = std::bit_cast<T>(bits);
    const double high = std::bit_cast<T>(static_cast<std::uint16_t>(bits + 1));
    const double middle = (low + high) / 2;
    ASSERT_EQ(T(low).bits, bits);
    ASSERT_EQ(T(-low).bits, bits | T::sign_bit);
    ASSERT_EQ(T(middle).bits, bits + bits % 2);
    ASSERT_EQ(T(std::nextafter(middle, 0)).bits, bits);
    ASSERT_EQ(T(std::nextafter(middle, high)).bits, bits + 1);
  }
  EXPECT_EQ(float{T(1e300)}, HUGE_VALF);
  EXPECT_TRUE(std::isnan(float{T(std::nan(""))}));
}

TEST(ShortFloat, RoundsToNearestEvenEverywhere) {
  expect_correct_rounding<Float16>();
  expect_correct_rounding<BFloat16>();
  EXPECT_EQ(Float16(1.0).bits, 0x3c00);
  EXPECT_EQ(float{Float16(65519.0)}, 65504);
  EXPECT_EQ(float{Float16(65520.0)}, HUGE_VALF);
  EXPECT_EQ(float{Float16(0x1p-24)}, 0x1p-24);
  EXPECT_EQ(BFloat16(-2.0).bits, 0xc000);
}

TEST(Compare, NanAndInfinityMatchOnlyWhereTheyAreExpected) {
  const double nan = std::nan("");
  EXPECT_DOUBLE_EQ(error_ratio(Expected::near(1, 0.5), 1.25), 0.5);
  EXPECT_GT(error_ratio(Expected::near(1, 0.5), 1.51), 1);
  EXPECT_EQ(error_ratio(Expected::near(0, 0), -0.0), 0);
  EXPECT_GT(error_ratio(Expected::near(0, 0), 1e-300), 1);
  for (const double bad : {nan, HUGE_VAL})
    EXPECT_GT(error_ratio(Expected::near(1, HUGE_VAL), bad), 1);
  EXPECT_GT(error_ratio(Expected::near(1, nan), 2.0), 1);
  EXPECT_EQ(error_ratio(Expected::nan(), nan), 0);
  EXPECT_GT(error_ratio(Expected::nan(), 1.0), 1);
  for (const double good : {nan, -HUGE_VAL})
    EXPECT_EQ(error_ratio(Expected::nan_or(-HUGE_VAL), good), 0);
  EXPECT_GT(error_ratio(Expected::nan_or(-HUGE_VAL), HUGE_VAL), 1);
}

// Each worker has an offset of its own, far larger than the noise between its samples.
Samples clustered(Random& random, double centre) {
  Samples samples;
  for (int worker = 0; worker < 4; ++worker) {
    const Noise noise(random.bits());
    for (int i = 0; i < 5; ++i)
      samples.add(centre * std::exp(0.05 * noise.bell(0) + 0.005 * noise.bell(i + 1)),
                  5 * worker + i, worker);
  }
  return samples;
}

TEST(Estimate, IntervalCoversTheTruthAsOftenAsItSays) {
  Random random(Noise(1));
  int covered = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    const Estimate found = estimate(clustered(random, 3));
    covered += found.low <= 3 && 3 <= found.high ? 1 : 0;
  }
  EXPECT_NEAR(covered, 1900, 40);
}

TEST(Estimate, PairingCancelsWhatTheRoundsShare) {
  Random random(Noise(2));
  const Samples fast = clustered(random, 1);
  Samples slow;
  for (std::size_t i = fast.values.size(); i-- > 1;)
    slow.add(1.5 * fast.values[i], fast.rounds[i], fast.workers[i]);
  const Estimate ratio = paired_ratio(slow, fast).value();
  EXPECT_NEAR(ratio.low, 1.5, 1e-12);
  EXPECT_NEAR(ratio.high, 1.5, 1e-12);
  EXPECT_FALSE(paired_ratio({{1}, {0}, {0}}, fast));
  EXPECT_EQ(median({4, 1, 3, 2}), 2.5);
}

TEST(Floor, IsSetByTheSlowerOfMemoryAndArithmetic) {
  const Ceilings ceilings{.read_bytes_per_s = 10,
                          .copy_bytes_per_s = 20,
                          .float32_operations_per_s = 100,
                          .float64_operations_per_s = 50};
  EXPECT_DOUBLE_EQ(floor_of({30, 10, 0}, DType::int8, ceilings).seconds, 1 + 2);
  EXPECT_EQ(floor_of({10, 0, 80}, DType::float32, ceilings).bound, "memory");
  const Floor in_double = floor_of({10, 0, 80}, DType::float64, ceilings);
  EXPECT_EQ(in_double.bound, "compute");
  EXPECT_DOUBLE_EQ(in_double.seconds, 1.6);
}

}  // namespace
}  // namespace kj

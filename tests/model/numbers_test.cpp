// Short floats, and the rule for one element.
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

}  // namespace
}  // namespace kj

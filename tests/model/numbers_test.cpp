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

// The limits are those of torch.finfo.
template <class T>
void expect_float8(double smallest, double largest, bool has_infinity) {
  std::uint8_t bits = 0;
  for (; std::bit_cast<T>(bits) < largest; ++bits) {
    const double low = std::bit_cast<T>(bits);
    const double middle = (low + std::bit_cast<T>(static_cast<std::uint8_t>(bits + 1))) / 2;
    ASSERT_EQ(T(low).bits, bits);
    ASSERT_EQ(float{T(-low)}, -low);
    ASSERT_EQ(T(middle).bits, bits + bits % 2);
    ASSERT_EQ(T(std::nextafter(middle, 0)).bits, bits);
  }
  EXPECT_EQ(float{std::bit_cast<T>(bits)}, largest);
  EXPECT_EQ(float{std::bit_cast<T>(std::uint8_t{1})}, smallest);
  EXPECT_EQ(std::isinf(float{T(2 * largest)}), has_infinity);
  EXPECT_EQ(std::isnan(float{T(-HUGE_VAL)}), !has_infinity);
  EXPECT_TRUE(std::isnan(float{T(std::nan(""))}));
}

TEST(Float8, RoundsToNearestEvenEverywhere) {
  expect_float8<Float8E4M3>(0x1p-9, 448, false);
  expect_float8<Float8E4M3Fnuz>(0x1p-10, 240, false);
  expect_float8<Float8E5M2>(0x1p-16, 57344, true);
  expect_float8<Float8E5M2Fnuz>(0x1p-17, 57344, false);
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

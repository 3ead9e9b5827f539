// Batches, waits and floors, from figures that are made up.
#include "engine/timing/batches.hpp"

#include <gtest/gtest.h>

#include "engine/process/contention.hpp"
#include "engine/timing/measure.hpp"
#include "engine/timing/roofline.hpp"
#include "kjudge/random.hpp"

namespace kj {
namespace {

constexpr double hand_over_s = 30e-6;

template <class Disturb>
Batch calibrated(double call_s, const BatchLimits& limits, const Disturb& disturb) {
  Calibration calibration;
  calibration.see_hand_over({hand_over_s});
  Batch batch;
  for (int round = 0; round < 4; ++round) {
    Sample sample{hand_over_s + batch.total() * call_s};
    disturb(sample, round);
    calibration.see(sample, batch);
    batch = calibration.fresh_batch(limits);
  }
  return calibration.batch(limits);
}

TEST(Batches, SurviveAStallInAnyRound) {
  for (int stalled = 0; stalled < 4; ++stalled) {
    const Batch batch = calibrated(10e-6, {4e-3, 8000, false}, [&](Sample& sample, int round) {
      sample.seconds += round == stalled ? 0.1 : 0;
    });
    EXPECT_NEAR(batch.total(), 400, 2) << stalled;
  }
}

TEST(Batches, SurviveWaitingInEveryRound) {
  const Batch batch = calibrated(10e-6, {4e-3, 8000, false}, [](Sample& sample, int) {
    sample.seconds += sample.waited_s = 12e-3;
  });
  EXPECT_NEAR(batch.total(), 400, 2);
}

TEST(Batches, AreNeverMostlyHandOver) {
  Random random(Noise(1));
  for (int i = 0; i < 1000; ++i) {
    const double call_s = std::pow(10, -8.5 + 7 * random.uniform());
    const BatchLimits limits{std::pow(10, -6 + 4 * random.uniform()),
                             static_cast<int>(random.between(1, 2000)), random.chance(0.5)};
    const Batch batch = calibrated(call_s, limits, [](Sample&, int) {});
    EXPECT_GT(batch.total() * call_s, hand_over_s) << call_s << " in " << limits.slots;
    EXPECT_LE(batch.calls, limits.slots);
  }
}

TEST(Floor, IsSetByTheSlowerOfMemoryAndArithmetic) {
  const Ceilings ceilings{.read_bytes_per_s = 10,
                          .copy_bytes_per_s = 20,
                          .float32_operations_per_s = 100,
                          .float64_operations_per_s = 50};
  EXPECT_DOUBLE_EQ(floor_of({30, 10, 0}, DType::int8, ceilings).seconds, 1 + 2);
  const Floor on_ranks = floor_of({30, 10, 0, 20}, DType::int8, ceilings, 4);
  EXPECT_DOUBLE_EQ(on_ranks.seconds, 1 + 2);
  EXPECT_DOUBLE_EQ(on_ranks.with_exchange_s, 1 + 2 + 2 * 15 / ceilings.copy_bytes_per_s);
  EXPECT_EQ(floor_of({30, 10, 0, 20}, DType::int8, ceilings, 1).with_exchange_s, 0);
  EXPECT_EQ(floor_of({10, 0, 80}, DType::float32, ceilings).bound, Limiter::memory);
  const Floor in_double = floor_of({10, 0, 80}, DType::float64, ceilings);
  EXPECT_EQ(in_double.bound, Limiter::compute);
  EXPECT_DOUBLE_EQ(in_double.seconds, 1.6);
}

TEST(Batches, WaitsThatOverlapAreNotCountedTwice) {
  EXPECT_DOUBLE_EQ(joint_wait_s({}, 8), 0);
  EXPECT_DOUBLE_EQ(joint_wait_s({2}, 8), 2);
  EXPECT_DOUBLE_EQ(joint_wait_s({4, 4}, 8), 6);
  EXPECT_DOUBLE_EQ(joint_wait_s({1, 4, 1, 4}, 8), 6);
  EXPECT_DOUBLE_EQ(joint_wait_s({9, 1}, 8), 8);
}

TEST(Batches, StealTimeCountsOnTheCpusInUse) {
  const auto is_heavy = [](const Cpus& cpus) {
    Steal steal;
    steal.add_between(Steal::in("cpu1 500 0 0 0 0 0 0 900 0 0\ncpu10 7 0 0 0 0 0 0 0 0 0\n", cpus),
                      Steal::in("cpu  9 9 9 9 9 9 9 9999 0 0\ncpu1 560 0 20 5 0 0 0 920 0 0\n"
                                "cpu10 47 0 0 999 0 0 0 40 0 0\ncpu2 1 0 0 0 0 0 0 1 0 0\nintr 5\n",
                                cpus));
    return steal.is_heavy();
  };
  EXPECT_FALSE(is_heavy({1}));
  EXPECT_TRUE(is_heavy({10}));
  EXPECT_TRUE(is_heavy({1, 10}));
  EXPECT_FALSE(is_heavy({2})) << "one tick says nothing";
}

TEST(Batches, ATimeThatIsNearlyAllWaitingIsNoTime) {
  Timed timed;
  const auto add = [&](double call_s, double unhindered_s) {
    timed.samples.add(call_s, 0, 0);
    timed.unhindered_s.push_back(unhindered_s);
  };
  add(5e-6, 1e-6);
  EXPECT_FALSE(timed.is_drowned_out());
  add(50e-6, 1e-6);
  EXPECT_TRUE(timed.is_drowned_out());
  // One sample whose waits went unseen does not vouch for the rest.
  add(50e-6, 50e-6);
  EXPECT_TRUE(timed.is_drowned_out());
}

}  // namespace
}  // namespace kj

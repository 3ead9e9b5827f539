#include "engine/backends/gpu/cross_check.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "engine/backends/gpu/known_work.hpp"
#include "engine/timing/roofline.hpp"
#include "report/analysis/drift.hpp"
#include "report/views/summary.hpp"

namespace kj::device {
namespace {

Believed believe(double events_s, double judge_s, double hand_over_s = 100e-6, double held_s = 0) {
  return cross_check({events_s, 0, held_s}, {judge_s, 1e-3, hand_over_s});
}

TEST(CrossCheck, TakesTheEventsWhereTheHandOverAndTheHoldExplainTheRest) {
  EXPECT_EQ(believe(4e-3, 4.3e-3).seconds, 4e-3);
  EXPECT_EQ(believe(4e-3, 5.5e-3, 1e-3).seconds, 4e-3);
  EXPECT_EQ(believe(4e-3, 5.2e-3, 100e-6, 0.9e-3).seconds, 4e-3);
  EXPECT_FALSE(believe(4e-3, 4.3e-3).sample.is_replaced);
}

TEST(CrossCheck, TakesTheJudgesClockOverEventsThatClaimTooLittle) {
  EXPECT_NEAR(believe(1e-6, 10e-3).seconds, 9.5e-3, 1e-9);
  EXPECT_TRUE(believe(1e-6, 10e-3).sample.is_replaced);
  EXPECT_NEAR(believe(1e-6, 10e-3, 60).seconds, 6.9e-3, 1e-9)
      << "stalling the hand-over gains little";
  EXPECT_NEAR(believe(1e-6, 10e-3, 100e-6, 60).seconds, 8.5e-3, 1e-9)
      << "as does claiming a long hold";
  EXPECT_NEAR(believe(1e-6, 10e-3, 100e-6, std::nan("")).seconds, 9.5e-3, 1e-9);
}

TEST(CrossCheck, RefusesATimeThatCannotBe) {
  for (const double events_s : {-1e-3, 2e-3, std::nan("")})
    EXPECT_THROW(believe(events_s, 1e-3), Failure) << events_s;
}

TEST(CrossCheck, AStrangersHoldDoesNotGrowWithItsBatch) {
  EXPECT_EQ(hold_limit_s(64, true, true), hold_limit_s(1, false, true));
  EXPECT_LT(hold_limit_s(64, true, true), hold_limit_s(0, false, false));
}

TEST(KnownWork, EachTestSaysWhetherItIsOffAndByHowMuch) {
  const ClockReadings good{3e-6, 1.004e-3, false, 3.0e12, 3.35e12, Clocks{1980, 2619}};
  const auto off = [&](auto member, auto value) {
    ClockReadings readings = good;
    readings.*member = value;
    std::string text;
    for (const Finding& finding : judge_clock(readings))
      text += finding.is_off ? finding.label + ": " + finding.text : "";
    return text;
  };
  EXPECT_EQ(off(&ClockReadings::empty_s, 4e-6), "");
  EXPECT_EQ(off(&ClockReadings::empty_s, 22e-6),
            "empty kernel: 22.0 us: off, 12.0 us more than the 10.0 us that it may take");
  EXPECT_EQ(
      off(&ClockReadings::spin_s, 0.903e-3),
      "known kernel: 903 us for 1.00 ms of spinning: off, -10.0% without the empty kernel's time");
  EXPECT_NE(off(&ClockReadings::is_spin_replaced, true), "");
  EXPECT_EQ(off(&ClockReadings::copy_bytes_per_s, 3.7e12),
            "copy: 3700 GB/s, 110% of the stated 3350 GB/s: off, it should be 70 to 100%");
  EXPECT_NE(off(&ClockReadings::copy_bytes_per_s, 2e12), "");
}

TEST(GpuRoofline, LaunchBoundCasesStayOutOfTheMean) {
  const Ceilings h100{Device::cuda, 1, CacheRule::cold, 1 << 30, 3e12, 3e12, 60e12, 30e12};
  std::vector<Result> results;
  for (const double bytes : {3e3, 3e9, 6e9}) {
    Result& result = results.emplace_back(Result{.floor = floor_of({bytes}, DType::float32, h100)});
    result.time = {{2 * result.floor->seconds + 2e-6}};
  }
  EXPECT_EQ(results[0].floor->bound, Limiter::launch);
  const Means means = means_of(group_of(results)).at(0);
  EXPECT_NEAR(means.roofline, 0.5, 0.001);
  EXPECT_EQ(means.cases - means.roofline_cases, 1);
}

TEST(GpuRoofline, ControlsDriftWhateverTheHostsThreads) {
  Report report;
  report.machine.ceilings = {{Device::cuda, 1, CacheRule::cold, 1 << 30, 3e12, 3e12, 60e12, 30e12}};
  Result result;
  result.device = Device::cuda;
  result.threads = 16;
  EXPECT_DOUBLE_EQ(controls_of(report, result).ceiling, 1 / 60e12);
}

TEST(Means, KeepSolutionsWithLikeNamesApart) {
  std::vector<Result> results{{.solution = "v1"}, {.solution = "v"}};
  results[0].threads = 2;
  results[1].threads = 12;
  for (Result& result : results) result.time = {{1e-3}};
  EXPECT_EQ(means_of(group_of(results)).size(), 2U);
}

}  // namespace
}  // namespace kj::device

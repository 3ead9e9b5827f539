// The gate's statistics, on seeded samples.
#include <cmath>

#include "base/statistics/sequential.hpp"
#include "model/reports/comparisons.hpp"
#include "report/analysis/changes.hpp"
#include "report/analysis/shifts.hpp"
#include "support/reports.hpp"

namespace kj::test {
namespace {

// One worker in twenty is disturbed, on either side.
Change sequential_outcome(double truth, double spread, int trial, int most_workers = 60) {
  const Noise noise = Noise(7).stream(trial);
  SequentialTest test(0.03, 0.01 / 4);
  while (!test.is_decided() && test.count() < most_workers)
    test.add(truth * std::exp(spread * noise.bell(test.count()) *
                              (noise.below(1000 + test.count(), 20) == 0 ? 8 : 1)));
  return change_of_ratio(*test.conclusion(), 0.03);
}

int count_of(Change change, int trials, double truth, double spread, int most_workers = 60) {
  int count = 0;
  for (int trial = 0; trial < trials; ++trial)
    count += sequential_outcome(truth, spread, trial, most_workers) == change ? 1 : 0;
  return count;
}

TEST(Sequential, IdenticalCodeIsRarelySlowerHoweverNoisy) {
  // Its share of the error is 1 in 800.
  for (const double spread : {0.01, 0.05, 0.3})
    EXPECT_LE(count_of(Change::slower, 2000, 1, spread), 4) << spread;
  EXPECT_GE(count_of(Change::same, 200, 1, 0.015), 198);
}

TEST(Sequential, FivePercentIsCaughtAndOneIsAccepted) {
  EXPECT_GE(count_of(Change::slower, 200, 1.05, 0.02), 198);
  EXPECT_GE(count_of(Change::faster, 200, 1 / 1.05, 0.02), 198);
  EXPECT_EQ(count_of(Change::slower, 200, 1.01, 0.01), 0);
}

TEST(Sequential, AClearSlowdownNeedsNoNarrowInterval) {
  int decided = 0;
  for (int trial = 0; trial < 100; ++trial) {
    SequentialTest test(0.03, 0.01 / 4);
    for (int i = 0; i < 40; ++i) test.add(1.05 * std::exp(0.04 * Noise(9).stream(trial).bell(i)));
    decided += test.is_decided() ? 1 : 0;
  }
  EXPECT_GE(decided, 65);
}

TEST(Sequential, TooLittleEvidenceIsUnsure) {
  EXPECT_GE(count_of(Change::unsure, 200, 1.05, 0.2, 6), 195);
  SequentialTest test(0.03, 0.01);
  test.add(2);
  EXPECT_FALSE(test.conclusion());
}

Fit fit_of(int count, int trial, const std::function<double(int)>& level) {
  std::vector<double> logs(count);
  for (int i = 0; i < count; ++i)
    logs[i] = std::log(level(i)) + 0.015 * Noise(3).stream(trial).bell(i);
  return fit_shifts(logs, 0.03);
}

TEST(Shifts, NoiseAndLuckyRunsAreNone) {
  int alarms = 0;
  for (int trial = 0; trial < 200; ++trial) {
    const int count = 8 + trial;
    for (const Shift& shift :
         fit_of(count, trial, [&](int i) { return i == trial % (count - 3) ? 0.7 : 1; }).shifts)
      alarms += shift.kind == ShiftKind::unconfirmed ? 0 : 1;
  }
  EXPECT_LE(alarms, 2);
}

TEST(Shifts, StepsAreFoundWhereTheyAre) {
  int exact = 0;
  for (int trial = 0; trial < 100; ++trial) {
    const Fit fit = fit_of(60, trial, [](int i) { return i < 20 ? 1 : i < 45 ? 1.12 : 0.9; });
    exact += fit.shifts.size() == 2 && fit.shifts[0].to == 20 && fit.shifts[1].to == 45 &&
                     std::abs(fit.shifts[0].ratio - 1.12) < 0.03
                 ? 1
                 : 0;
  }
  EXPECT_GE(exact, 95);
}

TEST(Shifts, CreepIsNotTakenForAStep) {
  int found = 0;
  for (int trial = 0; trial < 100; ++trial) {
    const Fit fit = fit_of(100, trial, [](int i) { return std::pow(1.002, i); });
    found += fit.shifts.size() == 1 && fit.shifts[0].kind == ShiftKind::creep &&
                     std::abs(fit.shifts[0].ratio - 1.22) < 0.04
                 ? 1
                 : 0;
  }
  EXPECT_GE(found, 95);
}

TEST(Shifts, ALastSlowRunIsUnconfirmed) {
  const Fit fit = fit_of(20, 0, [](int i) { return i == 19 ? 1.5 : 1; });
  ASSERT_EQ(fit.shifts.size(), 1U);
  EXPECT_EQ(fit.shifts[0].kind, ShiftKind::unconfirmed);
  for (int count = 0; count < 4; ++count)
    EXPECT_TRUE(fit_of(count, 0, [](int i) { return 1 + i; }).shifts.empty());
}

}  // namespace
}  // namespace kj::test

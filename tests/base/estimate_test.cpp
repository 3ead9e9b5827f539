// Medians and their intervals, on seeded samples.
#include "base/statistics/estimate.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "kjudge/random.hpp"

namespace kj {
namespace {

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

TEST(Estimate, SummariesHaveTheirTextbookValues) {
  EXPECT_EQ(median({5, 1, 3}), 3);
  EXPECT_DOUBLE_EQ(mean_of({1, 2, 6}), 3);
  EXPECT_DOUBLE_EQ(variance_of({1, 2, 6}), 7);
  EXPECT_EQ(variance_of({4}), 0);
  EXPECT_DOUBLE_EQ(geometric_mean({2, 8}), 4);
  EXPECT_NEAR(student_quantile(3, 0.975), 3.182, 1e-3);
}

}  // namespace
}  // namespace kj

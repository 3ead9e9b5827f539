// Scores and places, from times that are made up.
#include "report/analysis/scores.hpp"

#include <gtest/gtest.h>

#include "kjudge/random.hpp"

namespace kj {
namespace {

// Three cases and five workers, with 2% of noise.
Evidence evidence_of(double speedup, std::uint64_t number, std::uint64_t group) {
  Evidence evidence{{{}, {}, {}}, group};
  for (int i = 0; i < 15; ++i)
    evidence.logs[i % 3].push_back(std::log(speedup) + 0.02 * Noise(1).stream(number).bell(i));
  return evidence;
}

TEST(Scores, RankIsOnePlusThoseSignificantlyFaster) {
  const std::vector entries{evidence_of(2, 0, 0), evidence_of(4, 1, 1), evidence_of(4.02, 2, 2),
                            evidence_of(1, 3, 3)};
  EXPECT_EQ(places_of(entries), (std::vector{3, 1, 1, 4}));
}

TEST(Scores, TwoHundredEqualEntriesTie) {
  std::vector<Evidence> entries;
  int covered = 0;
  for (int i = 0; i < 200; ++i) {
    const Estimate score = score_of(entries.emplace_back(evidence_of(3, i, i / 6)));
    covered += score.low <= 3 && 3 <= score.high ? 1 : 0;
  }
  EXPECT_GE(std::ranges::count(places_of(entries), 1), 195);
  EXPECT_GE(covered, 184);
}

TEST(Scores, TheBaselinesNoiseCancelsWithinAGroup) {
  std::vector entries{evidence_of(1.1, 0, 7), evidence_of(1, 1, 7)};
  for (Evidence& entry : entries) {
    for (int i = 0; i < 15; ++i) entry.logs[i % 3][i / 3] += 0.3 * Noise(2).bell(i);
  }
  EXPECT_EQ(places_of(entries), (std::vector{1, 2}));
  entries[1].group = 8;
  EXPECT_EQ(places_of(entries), (std::vector{1, 1}));
}

}  // namespace
}  // namespace kj

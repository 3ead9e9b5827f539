// The pure parts: placement, blame and the wire format.
#include <gtest/gtest.h>

#include "engine/backends/ranks/blame.hpp"

namespace kj::ranks {
namespace {

TEST(RankPlacement, EachMachinesCpusAreSharedOutAmongItsRanks) {
  const RankHost small{"a", "a", {0, 2, 4, 6}, 4};
  const RankHost large{"b", "b", {0, 1, 2, 3, 4, 5, 6, 7}, 8};
  const std::vector<RankHost> posts{small, large, small};
  EXPECT_EQ(default_threads(posts), 2);
  const std::vector<CpuAssignment> places = assign_cpus(posts, 2);
  EXPECT_EQ(places[0].cpus, (Cpus{0, 2}));
  EXPECT_EQ(places[1].cpus, (Cpus{0, 1}));
  EXPECT_EQ(places[2].cpus, (Cpus{4, 6}));
  EXPECT_EQ(places[2].local_rank, 1);
  EXPECT_FALSE(places[0].is_oversubscribed);
  EXPECT_TRUE(assign_cpus(posts, 3)[0].is_oversubscribed);
  EXPECT_FALSE(assign_cpus(posts, 3)[1].is_oversubscribed);
}

TEST(RankPlacement, RanksThatTheLauncherHasBoundKeepTheirCpus) {
  const std::vector<RankHost> posts{{"a", "a", {0, 1}, 2}, {"a", "a", {2, 3}, 2}};
  EXPECT_EQ(default_threads(posts), 2);
  EXPECT_EQ(assign_cpus(posts, 2)[1].cpus, (Cpus{2, 3}));
}

TEST(RankBlame, ADeathOutranksTheErrorsThatItCausedThoughItIsHeardOfLater) {
  const Answer victim{.failure = Failure{Verdict::crash, "connection reset"}};
  const Answer dead{.failure = Failure{Verdict::crash, "it was killed by SIGBUS"}};
  EXPECT_EQ(blame({{victim, dead, std::nullopt}, {0, 1}}, {"a", "b", "c"})->cause,
            "rank 1 on b: it was killed by SIGBUS");
}

TEST(RankBlame, RanksThatFailAlikeAreNamedTogether) {
  const Answer dead{.failure = Failure{Verdict::crash, "it exited"}};
  EXPECT_EQ(blame({{dead, Answer{}, dead, dead, dead}, {4, 0, 2, 3}}, {})->cause,
            "ranks 0, 2-4: it exited");
}

TEST(RankWire, AHelloThatIsCutShortOrPaddedIsRefused) {
  const std::string bytes = encode(Hello{3, "nonce", "proof", {"host", "machine", {1, 2}}});
  EXPECT_EQ(decode_hello(bytes)->host.cpus, (Cpus{1, 2}));
  EXPECT_FALSE(decode_hello(bytes + " "));
  for (std::size_t size = 0; size < bytes.size(); ++size)
    EXPECT_FALSE(decode_hello(bytes.substr(0, size))) << size;
}

}  // namespace
}  // namespace kj::ranks

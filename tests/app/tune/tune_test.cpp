#include <fmt/format.h>

#include "engine/gpu/support.hpp"
#include "kjudge/random.hpp"
#include "report/analysis/variant_order.hpp"
#include "support/fixtures.hpp"
#include "support/schema.hpp"

namespace kj::test {
namespace {

std::string spinning() { return source("tests/solutions/tuning/spinning.c"); }

Ran tune(const std::string& solution, const Words& parameters, Words more = {}) {
  if (!contains(more, "--case")) append(more, {"--case", vectors({64})});
  more.insert(more.begin(), {"tune", "argmin", "--solution", solution, "--threads", "1",
                             "--workers", "2", "--rounds", "3"});
  for (const std::string& parameter : parameters) append(more, {"--param", parameter});
  return kjudge(more);
}

// By flags.
std::map<std::string, std::string> outcomes_in(const Ran& ran) {
  std::map<std::string, std::string> outcomes;
  for (const Node& variant : ran.report["tuning/variants"].items())
    outcomes[variant["flags"].text()] = variant["outcome"].text();
  return outcomes;
}

TEST(Tune, KeepsTheFastestRightVariantAndItsCommandWorks) {
  const Ran ran = tune(spinning(), {"FLAW=last_tie,none,no_build,tires", "SPIN=20000,500"});
  ASSERT_EQ(ran.status, 0) << ran;
  EXPECT_EQ(schema_errors(ran.report), "");
  EXPECT_EQ(ran.report["tuning/flags"].text(), "-DFLAW=none -DSPIN=500");
  EXPECT_CONTAINS(ran.out, "keep --flags '-DFLAW=none -DSPIN=500'");
  auto outcomes = outcomes_in(ran);
  EXPECT_EQ(outcomes["-DFLAW=none -DSPIN=20000"], "dropped");
  EXPECT_FALSE(ran.results("spinning[FLAW=none,SPIN=20000]").at(0)["time"].exists());
  for (const std::string flaw : {"last_tie", "no_build", "tires"})
    EXPECT_EQ(outcomes["-DFLAW=" + flaw + " -DSPIN=500"], "failed") << flaw;

  const Ran again = shell(ran.report["tuning/command"].text() + " --no-baseline --json -");
  EXPECT_GT(Node::parse(again.out)["results/0/time/median_s"].number(), 499e-6) << again;
  const Node wrong = ran.results("spinning[FLAW=last_tie,SPIN=500]").at(0);
  EXPECT_EQ(shell(wrong["repeat"].text() + " --no-shrink").status, 1);

  write("stored.json", ran.report.text());
  for (const std::string format : {"table", "markdown", "html"})
    EXPECT_CONTAINS(kjudge({"report", "stored.json", "--format", format}).out, "dropped") << format;
}

TEST(Tune, EachCaseHasItsOwnBestAndOneThatDeclinesIsNotBestOverall) {
  const Ran ran = tune(spinning(), {"FLAW=none,declines_long"},
                       {"--case", vectors({64, 200}), "--flags", "-DSPIN=3000"});
  ASSERT_EQ(ran.status, 0) << ran;
  EXPECT_EQ(ran.report["tuning/cases/0/best"].text(), "spinning[FLAW=declines_long]");
  EXPECT_EQ(ran.report["tuning/cases/1/best"].text(), "spinning[FLAW=none]");
  EXPECT_EQ(ran.report["tuning/flags"].text(), "-DFLAW=none");
  EXPECT_EQ(outcomes_in(ran)["-DFLAW=declines_long"], "unranked");
}

TEST(Tune, WithNoRightVariantItRecommendsNone) {
  const Ran ran = tune(spinning(), {"FLAW=last_tie,no_build,tires"});
  EXPECT_EQ(ran.status, 1) << ran;
  EXPECT_FALSE(ran.report["tuning/flags"].exists());
  EXPECT_CONTAINS(ran.out, "none can be recommended");
}

TEST(Tune, APythonFilesNamesAreReplacedAndRunTakesTheSameFlags) {
  SKIP_WITHOUT("numpy");
  const std::string mine = write("mine.py", R"(import time
import numpy as np
WAIT: float = 1 / 0
OTHER = FIND = np.argmax
SHAPE = None
NAME = "a"
DOUBLE = 2 * WAIT
def solution(x):
    assert SHAPE == (1, "it's") and NAME == "7" and OTHER is np.argmax
    time.sleep(DOUBLE)
    return FIND(x)
)");
  const Ran ran = tune(mine, {"FIND=np.argmax,np.argmin", "WAIT=2e-2,1e-4", R"(SHAPE=(1, "it's"))"},
                       {"--flags", "-D NAME=7"});
  ASSERT_EQ(ran.status, 0) << ran;
  EXPECT_TRUE(ran.report["tuning/flags"].text().starts_with("-DFIND=np.argmin -DWAIT=1e-4 "));
  const Ran again = shell(ran.report["tuning/command"].text() + " --workers 2 --no-baseline");
  EXPECT_EQ(again.status, 0) << again;
}

TEST_F(Emulated, VariantsAreRankedByTheirCountersAndNeverTimed) {
  const Ran ran = tune(
      source("tests/solutions/cuda/row_patterns.cu"), {R"(PATTERN="chunked","coalesced","none")"},
      {"--case", argmin_case("[64, 256]", R"("dim": 1)"), "--device", "cuda-emulated"});
  ASSERT_EQ(ran.status, 0) << ran;
  EXPECT_EQ(ran.report["tuning/method"].text(), "counters");
  EXPECT_EQ(ran.report["tuning/cases/0/best"].text(), R"(row_patterns[PATTERN="coalesced"])");
  auto outcomes = outcomes_in(ran);
  EXPECT_EQ(outcomes[R"(-DPATTERN=\"chunked\")"], "worse");
  EXPECT_EQ(outcomes[R"(-DPATTERN=\"none\")"], "failed");
  EXPECT_CONTAINS(ran.out, "never timed");
  for (const Node& result : ran.results()) EXPECT_FALSE(result["time"].exists());
  EXPECT_EQ(shell(ran.report["tuning/command"].text()).status, 0);
}

TEST(Tune, BadUsageIsNamed) {
  std::string forty = "0";
  for (int i = 1; i < 40; ++i) forty += fmt::format(",{}", i);
  for (const auto& [parameters, cause] :
       std::vector<std::pair<Words, std::string>>{{{}, "name what to tune"},
                                                  {{"SPIN"}, "NAME=VALUE"},
                                                  {{"2X=1"}, "NAME=VALUE"},
                                                  {{"SPIN=1,,2"}, "empty"},
                                                  {{"SPIN=1, 1"}, "twice"},
                                                  {{"SPIN=(1,2"}, "brackets"},
                                                  {{"SPIN=1", "SPIN=2"}, "given twice"},
                                                  {{"A=" + forty, "B=" + forty}, "more than 1000"},
                                                  {{"SPINN=1,2"}, "no parameter SPINN"}})
    EXPECT_TRUE(is_refused(tune(spinning(), parameters), cause));
  EXPECT_TRUE(is_refused(tune(spinning(), {"SPIN=1"}, {"--flags", "-DSPIN=2"}), "both"));
  EXPECT_TRUE(is_refused(tune("cpu", {"SPIN=1,2"}), "cannot be tuned"));
  EXPECT_TRUE(is_refused(tune(write("a.py", "def f():\n  N = 1\n"), {"N=1,2"}), "`N = 1`"));
  EXPECT_TRUE(is_refused(kjudge({"tune", "argmin", "--param", "N=1"}), "one --solution"));
  EXPECT_TRUE(is_refused(kjudge({"tune", "argmin", "--solution", spinning(), "--param", "N=1",
                                 "--filter", "^first-tie"}),
                         "no timed case"));
}

// With 2% of noise from worker to worker.
Result timed_variant(const std::string& name, double seconds) {
  const Noise noise(name[0]);
  Samples samples;
  for (int round = 0; round < 12; ++round)
    samples.add(seconds * (1 + 0.02 * noise.bell(round / 3)), round, round / 3);
  return {.solution = name, .time = Timing{estimate(samples), samples}};
}

TEST(VariantOrder, OnlyASignificantLeadBreaksATie) {
  const std::vector results{timed_variant("slow", 1.25), timed_variant("near", 1.03),
                            timed_variant("fast", 1)};
  const std::vector<Placing> order = order_variants(std::array{group_of(results)});
  ASSERT_EQ(order.size(), 3U);
  EXPECT_TRUE(order[1].is_tied);
  EXPECT_EQ(order[2].name, "slow");
  EXPECT_FALSE(order[2].is_tied);
  EXPECT_NEAR(order[2].ratio.median, 1.25, 0.05);
}

TEST(VariantOrder, OneQuickSampleSavesAVariantFromBeingDropped) {
  const std::vector<RoughTimes> cases{{{"fast", {1, 1}}, {"noisy", {3, 1.1}}, {"slow", {2, 1.9}}}};
  const std::vector<Contender> order = contenders_on(cases);
  ASSERT_EQ(order.size(), 3U);
  EXPECT_TRUE(order[1].name == "slow" && order[1].is_slow);
  EXPECT_FALSE(order[0].is_slow || order[2].is_slow);
}

}  // namespace
}  // namespace kj::test

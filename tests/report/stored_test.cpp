// `compare` and `history`.
#include "model/reports/report_file.hpp"
#include "support/reports.hpp"
#include "support/schema.hpp"

namespace kj::test {
namespace {

Ran compared(const Report& before, const Report& after, Words more = {}) {
  more.insert(more.begin(), {"compare", stored("old.json", before), stored("new.json", after)});
  return kjudge(more);
}

TEST(Compare, TheMachinesDriftIsTakenOut) {
  const Ran drifted = compared(made_up({}), made_up({.drift = 1.3, .commit = 1}));
  EXPECT_EQ(drifted.status, 0) << drifted;
  EXPECT_CONTAINS(drifted.out, "drift of +3");
  EXPECT_EQ(schema_errors(drifted.report), "");
  // A faster machine hides this slowdown from the raw times.
  const Ran hidden = compared(made_up({}), made_up({.slowdown = 1.4, .drift = 0.8, .commit = 1}));
  EXPECT_EQ(hidden.status, 1) << hidden;
  EXPECT_CONTAINS(hidden.out, "Failed: 2 slower");
  EXPECT_CONTAINS(compared(made_up({}), made_up({})).out, "Passed: 4 same");
}

TEST(Compare, ThresholdsCanBeSetByCase) {
  const Report slower = made_up({.slowdown = 1.3, .commit = 1});
  EXPECT_CONTAINS(compared(made_up({}), slower, {"--threshold", "rows=50%"}).out,
                  "Failed: 1 slower");
  write("limits.txt",
        "\xef\xbb\xbf# accepted\r\nargmin/col = 40%\r\n\r\nrows=50 # for now\r\nrosw=1%\r\n");
  const Ran accepted = compared(made_up({}), slower, {"--thresholds", "limits.txt"});
  EXPECT_EQ(accepted.status, 0) << accepted;
  EXPECT_CONTAINS(accepted.out, "'rosw' matches no case");
  EXPECT_TRUE(is_refused(compared(made_up({}), slower, {"--threshold", "0.05"}), "could mean"));
}

TEST(Compare, AnotherCpuIsUnsure) {
  const Report other = made_up({.slowdown = 3, .cpu = "Another CPU"});
  const Ran ran = compared(made_up({}), other);
  EXPECT_EQ(ran.status, 3);
  EXPECT_CONTAINS(ran.out, "Inconclusive: 4 unsure");
  EXPECT_CONTAINS(ran.out, "the CPU changed from 'One CPU' to 'Another CPU'");
  EXPECT_EQ(compared(made_up({}), other, {"--fail-unsure"}).status, 1);
}

TEST(Compare, ALostPassFailsHoweverItWasLost) {
  for (const Verdict verdict : {Verdict::wrong_answer, Verdict::unsupported, Verdict::skipped}) {
    Report after = made_up({});
    after.results[1].failure = Failure{verdict, "its cause"};
    after.results[1].time.reset();
    const Ran ran = compared(made_up({}), after);
    EXPECT_EQ(ran.status, 1);
    EXPECT_CONTAINS(ran.out, "1 newly failing");
    EXPECT_CONTAINS(compared(after, made_up({})).out, "Passed: 1 fixed");
  }
  Report fewer = made_up({});
  fewer.results.pop_back();
  EXPECT_CONTAINS(compared(made_up({}), fewer).out, "Failed: 1 removed");
  EXPECT_CONTAINS(compared(fewer, made_up({})).out, "Passed: 1 added");
}

TEST(Compare, RandomCasesOfTwoSeedsAreNotTheSameCase) {
  for (const char* seed : {"1", "2"}) {
    kjudge({"check", "argmin", "--solution", source("tests/solutions/argmin/mistaken.cpp"),
            "--filter", "^random-1", "--seed", seed, "--json", std::string(seed) + ".json"},
           {{"VARIANT", "none"}});
  }
  EXPECT_EQ(kjudge({"compare", "1.json", "2.json"}).status, 0);
  EXPECT_EQ(kjudge({"compare", "2.json", "1.json"}).status, 0);
  Report before = made_up({});
  before.results[1].case_name = "random-0";
  Report after = before;
  after.results[1].case_hash = "another";
  after.results[1].failure = Failure{Verdict::unsupported, "declined"};
  EXPECT_EQ(compared(before, after).status, 1);
}

TEST(Compare, WhatIsNotAReportIsRefusedWithItsCause) {
  const std::string good = to_json(made_up({}));
  write("good.json", good);
  const std::vector<std::pair<std::string, std::string>> refusals{
      {"", "the file is empty"},
      {good.substr(0, good.size() / 2), "cut off"},
      {R"({"benchmarks": []})", "not a kjudge report"},
      {R"({"schema": "kjudge-report/2"})", "use a newer kjudge"},
      {"<html>", "not JSON"},
      {R"({"schema": "kjudge-report/1", "results": [{"problem": 1}]})",
       "results[0].problem must be a string"},
      {R"({"schema": "kjudge-report/1", "results": []})", "no case in common"}};
  for (const auto& [text, cause] : refusals) {
    write("bad.json", text);
    const Ran ran = kjudge({"compare", "good.json", "bad.json"});
    EXPECT_TRUE(is_refused(ran, cause));
    EXPECT_CONTAINS(ran.err, "bad.json");
  }
  write("saved.json", "\xef\xbb\xbf" + good + "\r\n");
  EXPECT_EQ(kjudge({"compare", "good.json", "saved.json"}).status, 0);
  EXPECT_TRUE(is_refused(kjudge({"compare", "good.json", "saved.json", "--json", "good.json"}),
                         "would overwrite"));
}

TEST(Compare, AFailedGateStaysFailedBesideOneThatPassed) {
  Report other = made_up({});
  for (Result& result : other.results) result.problem = "another";
  compared(made_up({}), made_up({.slowdown = 2}), {"--json", "gates/1.json"});
  compared(other, other, {"--json", "gates/2.json"});
  EXPECT_TRUE(kjudge({"report", "gates", "--format", "markdown"})
                  .out.starts_with("## Failed: 2 slower, 6 same"));
}

TEST(History, FindsTheCommitOfAStepThroughDriftAndPastBadFiles) {
  for (int commit = 0; commit < 30; ++commit) {
    const double slowdown = commit == 5 ? 0.6 : commit < 18 ? 1 : 1.15;
    stored(fmt::format("store/{}.json", commit * 7 % 30),
           made_up({slowdown, commit < 10 ? 1.0 : 1.25, commit}));
    stored(fmt::format("store/other/{}.json", commit), made_up({1, 2, commit, "Another CPU"}));
  }
  write("store/cut.json", "{\"schema\"");
  const Ran ran = kjudge({"history", "store", "--json", "series.json"});
  EXPECT_EQ(ran.status, 0);
  EXPECT_CONTAINS(ran.err, "left out store/cut.json");
  EXPECT_CONTAINS(ran.out, "60 reports, 8 series, 2 with a change") << ran;
  EXPECT_CONTAINS(ran.out, "at 001800000000 (after 001700000000)");
  EXPECT_NEAR(Node::parse(read(scratch() / "series.json"))["series/7/shifts/0/ratio"].number(),
              1.15, 0.02);
}

TEST(History, WritersDoNotDisturbEachOtherOrAReader) {
  for (int commit = 0; commit < 8; ++commit)
    stored(fmt::format("{}.json", commit), made_up({.commit = commit}));
  const Ran ran = shell(
      "for file in ?.json ?.json; do kjudge history store --add $file >/dev/null & done; wait; ls "
      "-A store | wc -l");
  EXPECT_EQ(ran.out + ran.err, "8\n");
  EXPECT_TRUE(is_refused(kjudge({"history", "store", "--add", write("bad.json", "[]")}),
                         "not a kjudge report"));
  EXPECT_TRUE(is_refused(kjudge({"history", "absent"}), "no such folder"));
}

}  // namespace
}  // namespace kj::test

// Scopes, and the shrinking of failures.
#include "model/types/scope.hpp"

#include <algorithm>

#include "app/contest/support.hpp"
#include "support/schema.hpp"

namespace kj::test {
namespace {

TEST(Scope, AnEntryThatTakesOnlyTheScopePassesAllOfIt) {
  write_contest();
  write("mine.c", rows_entry());
  const Ran ran = kjudge(
      {"check", "--contest", "contest.json", "--solution", "mine.c", "--random-cases", "10"});
  EXPECT_TRUE(ran.all_pass()) << ran;
  EXPECT_EQ(schema_errors(ran.report), "");
  EXPECT_CONTAINS(ran.out, "Scope: float32; contiguous; 2-d; dim=1; on cpu");
  // Cases from outside were moved in, not dropped.
  for (const char* name :
       {"float16-gaps-moved", "random-9", "index-beyond-16-bits-columns-moved", "rows"})
    EXPECT_EQ(
        std::ranges::count(ran.results(), name, [](const Node& one) { return one["case"].text(); }),
        1)
        << name;
}

TEST(Scope, DecliningInsideItFails) {
  write("mine.c", rows_entry());
  EXPECT_EQ(kjudge({"check", "argmin", "--solution", "mine.c", "--filter", "^float32-"}).status, 0);
  const Ran ran = kjudge(
      {"check", "argmin", "--solution", "mine.c", "--filter", "^float32-", "--dtype", "float32"});
  EXPECT_EQ(ran.status, 1);
  EXPECT_CONTAINS(ran.out, "it declined a case that the scope requires");
  EXPECT_CONTAINS(ran.out, "--dtype float32");
}

TEST(Scope, MovedCasesAreStillFairInEveryProblem) {
  const std::vector<Words> scopes{
      {"argmin", "--dtype", "bfloat16,int64", "--attr", "dim=-1,none"},
      {"mvn_log_prob", "--dtype", "float32", "--attr", "param=covariance", "--layout", "dense"},
      {"cdist_backward", "--dtype", "float32", "--attr", "p=2,inf", "--layout", "contiguous"},
      {"channels_last_gather", "--dtype", "float16", "--layout", "channels-last"},
      {"channels_last_scatter", "--layout", "contiguous", "--attr", "dim=1"}};
  for (Words arguments : scopes) {
    arguments.insert(arguments.begin(),
                     {"check", "--solution", "cpu", "--seed", "3", "--filter",
                      is_sanitized ? "^random-.$" : "^[a-z]", "--random-cases", "10"});
    const Ran ran = kjudge(arguments);
    EXPECT_TRUE(ran.all_pass()) << ran;
  }
}

TEST(Scope, DescribeAndNewObeyIt) {
  write_contest();
  EXPECT_CONTAINS(kjudge({"describe", "--contest", "contest.json"}).out,
                  "- Timed: rows, float32[512, 1024]");
  EXPECT_CONTAINS(kjudge({"describe", "argmin", "--attr", "dim=-1", "--timed", "^4x"}).out,
                  "- Timed: 4x4194304-dim1");
  EXPECT_CONTAINS(kjudge({"new", "--contest", "contest.json"}).out,
                  "--solution argmin.cpp --contest contest.json");
  EXPECT_CONTAINS(read(scratch() / "argmin.cpp"), "// Only this is required");
}

TEST(Scope, ABadOneIsRefusedWithItsCause) {
  write_contest();
  const std::vector<std::pair<Words, std::string>> refusals{
      {{"argmin", "--dtype", "flaot32"}, "did you mean 'float32'"},
      {{"argmin", "--layout", "contigous"}, "did you mean 'contiguous'"},
      {{"argmin", "--attr", "dmi=1"}, "did you mean 'dim'"},
      {{"argmin", "--attr", "dim=one"}, "must be an integer"},
      {{"argmin", "--attr", "dim"}, "NAME=VALUE"},
      {{"argmin", "--dtype", "complex64"}, "no case lies inside the scope"},
      {{"argmin", "--timed", "nothing"}, "matches no timed case"},
      {{"mvn_log_prob", "--contest", "contest.json"}, "is a contest for argmin"},
      {{"--contest", write("bad.json", "\n{\"dtype\": 1}")}, "bad.json:2: unknown key 'dtype'"},
      {{"--contest", "contest.json", "--dtype", "int8"},
       "rows.json:1: the case is outside the scope"}};
  for (auto [arguments, cause] : refusals) {
    arguments.insert(arguments.begin(), "check");
    EXPECT_TRUE(is_refused(kjudge(arguments), cause));
  }
}

Node shrunk_result(const Ran& ran) {
  for (const Node& result : ran.results()) {
    if (result["shrunk_case"].exists()) return result;
  }
  ADD_FAILURE() << "nothing was shrunk\n" << ran;
  return {};
}

TEST(Shrinking, AWrongAnswerComesDownToTwoElements) {
  const Ran ran = kjudge(
      {"check", "argmin", "--solution", source("tests/solutions/argmin/mistaken.cpp"), "--filter",
       "^ties-across-threads-columns$", "--seed", "1", "--shrink-to", "small cases"},
      {{"VARIANT", "last_tie_wins"}});
  const Node result = shrunk_result(ran);
  EXPECT_EQ(schema_errors(ran.report), "");
  const Node small = Node::parse(read(scratch() / result["shrunk_case"].text()));
  ASSERT_EQ(small["inputs/0/values"].items().size(), 2U) << small.text();
  EXPECT_EQ(small["inputs/0/values/0"].number(), small["inputs/0/values/1"].number());
  EXPECT_EQ(shell("VARIANT=last_tie_wins " + result["shrunk_repeat"].text()).status, 1);
  EXPECT_EQ(shell("VARIANT=none " + result["shrunk_repeat"].text()).status, 0);
}

TEST(Shrinking, ACrashKeepsTheSizeThatCausesItAndStaysInScope) {
  write_contest();
  write("mine.c", rows_entry(0, "if (length > 40) __builtin_trap()"));
  const Ran ran = kjudge({"check", "--contest", "contest.json", "--solution", "mine.c", "--filter",
                          "^rows$", "--shrink-to", "."});
  const Node result = shrunk_result(ran);
  EXPECT_EQ(Node::parse(read(scratch() / result["shrunk_case"].text()))["inputs/0/shape"].text(),
            "[1,41]");
  EXPECT_CONTAINS(shell(result["shrunk_repeat"].text()).out, "SIGILL");
}

TEST(Shrinking, SizesThatMustAgreeAreCutTogether) {
  const Ran ran = kjudge({"check", "cdist_backward", "--solution",
                          source("tests/solutions/cdist_backward/plain_loop.cpp"), "--filter",
                          "^small-", "--seed", "1", "--shrink-to", "."},
                         {{"VARIANT", "dropped-term"}});
  const Node small = Node::parse(read(scratch() / shrunk_result(ran)["shrunk_case"].text()));
  EXPECT_EQ(small["inputs/1/shape"].text(), "[1,1,1]") << small.text();
}

}  // namespace
}  // namespace kj::test

// `rank`, and the statistics of a leaderboard.
#include <algorithm>
#include <cmath>

#include "app/contest/support.hpp"
#include "base/system/files.hpp"
#include "base/system/text.hpp"
#include "kjudge/random.hpp"
#include "report/analysis/scores.hpp"
#include "support/schema.hpp"

namespace kj::test {
namespace {

const std::string few_cases = "^(rows|float32-rows|rows-of-17)$";

Ran rank(Words more = {}) {
  write_contest();
  more.insert(more.begin(),
              {"rank", "entries", "--contest", "contest.json", "--filter", few_cases, "--state",
               "state", "--workers", "2", "--rounds", "2", "--threads", "1"});
  if (!has_part("sandbox")) more.emplace_back("--no-sandbox");
  return kjudge(more);
}

Node placing_of(const Ran& ran, const std::string& name) {
  for (const Node& placing : ran.report["ranking"].items()) {
    if (placing["solution"].text() == name) return placing;
  }
  ADD_FAILURE() << name << " is not on the board\n" << ran;
  return {};
}

TEST(Rank, EveryKindOfSubmissionGetsItsPlaceOrItsReason) {
  write("entries/plain.c", rows_entry());
  write("entries/team/src/kernel.c",
        "#include \"helper.h\"\n" + rows_entry(0, "best = same(best)"));
  write("entries/team/helper.h", "long same(long);\n");
  write("entries/team/helper.cpp", "extern \"C\" long same(long value) { return value; }\n");
  write("entries/team/bench.c", "int main(void) { return 0; }\n");
  write("entries/wrong.c", rows_entry(0, "if (length == 17) best = 0"));
  write("entries/fussy.c", rows_entry(0, "if (length == 17) return KJ_UNSUPPORTED"));
  write("entries/wrong.cpp", "this is not C++");
  write("entries/empty/notes.txt", "");
  write("entries/README.md", "");
  write("entries/__MACOSX/._plain.c", "");
  const Ran ran = rank({"--jobs", "2"});
  EXPECT_EQ(ran.status, 1) << ran;
  EXPECT_EQ(schema_errors(ran.report), "");
  EXPECT_EQ(ran.report["ranking"].items().size(), 6U);
  for (const char* name : {"plain", "team"}) {
    const Node placing = placing_of(ran, name);
    EXPECT_GE(placing["rank"].number(), 1) << ran;
    EXPECT_LE(placing["speedup/low"].number(), placing["speedup/ratio"].number());
    EXPECT_GT(placing["roofline"].number(), 0);
  }
  EXPECT_CONTAINS(placing_of(ran, "wrong.c")["reason"].text(), "wrong_answer on rows-of-17");
  EXPECT_EQ(placing_of(ran, "wrong.c")["passed"].number(), 2);
  EXPECT_CONTAINS(placing_of(ran, "fussy")["reason"].text(), "declined");
  EXPECT_CONTAINS(placing_of(ran, "wrong.cpp")["reason"].text(), "compile_error");
  EXPECT_CONTAINS(placing_of(ran, "empty")["reason"].text(), "holds no");
  EXPECT_NEAR(ran.report["contest/fast_p/0/share"].number(), 2.0 / 6, 1e-9);
  EXPECT_CONTAINS(ran.out, "Not submissions: README.md");
}

// `fades` leads its group, and is the slowest by the final.
TEST(Rank, NoEntryWinsWithoutAFinal) {
  write("entries/steady.c", rows_entry(10'000));
  write("entries/fades.c", "#include <stdio.h>\n" + rows_entry(0, R"(static int is_counted, is_late;
    if (!is_counted++) { FILE* file = fopen("workers", "a"); fputc('.', file); is_late = ftell(file) > 5; fclose(file); }
    if (is_late && row == 0) usleep(50000))"));
  write_contest();
  const Ran ran =
      kjudge({"rank", "entries", "--contest", "contest.json", "--filter", "^rows$", "--state",
              "state", "--workers", "2", "--rounds", "2", "--leaders", "1", "--no-sandbox"});
  EXPECT_EQ(ran.report["ranking/0/solution"].text(), "steady") << ran;
  EXPECT_EQ(ran.report["ranking/0/finalist"].text(), "true");
  EXPECT_EQ(ran.report["ranking/1/finalist"].text(), "true");
}

TEST(Rank, ALateEntryRedoesOnlyItselfAndTheLeaders) {
  for (const int i : {1, 2, 3}) write("entries/e" + std::to_string(i) + ".c", rows_entry(500 * i));
  const Ran first = rank({"--seed", "1", "--leaders", "2"});
  ASSERT_EQ(first.status, 0) << first;
  EXPECT_CONTAINS(first.err, "Timing group 1 of 1");
  // If the third overtakes a leader after the final, it is timed in another.
  std::vector<Node> by_speedup = first.report["ranking"].items();
  std::ranges::sort(by_speedup, std::greater{},
                    [](const Node& one) { return one["speedup/ratio"].number(); });
  for (const int place : {0, 1}) EXPECT_EQ(by_speedup.at(place)["finalist"].text(), "true");

  const Ran again = rank({"--seed", "1", "--leaders", "2"});
  EXPECT_EQ(again.err, "Checking 0 submissions (3 checked before)...\n");
  EXPECT_EQ(again.report["ranking"].text(), first.report["ranking"].text());

  write("entries/late.c", rows_entry());
  const Ran late = rank({"--seed", "1", "--leaders", "2", "--group", "1"});
  EXPECT_CONTAINS(late.err,
                  "Checking 1 submission (3 checked before)...\nTiming group 1 of 1...\n");
  EXPECT_TRUE(placing_of(late, "late")["rank"].exists());
  write("entries/e1.c", rows_entry(0, "best = 0"));
  EXPECT_FALSE(placing_of(rank({"--seed", "1", "--leaders", "4"}), "e1")["rank"].exists());
}

TEST(Rank, AnInterruptedRunKeepsWhatItHasAndResumes) {
  write_contest();
  write("entries/a.c", rows_entry(0, "best = 0"));
  write("entries/b.c", rows_entry(0, "while (access(\"go\", F_OK) != 0) usleep(1000)"));
  const Ran ran = shell(R"sh(
contest=(rank entries --contest contest.json --filter '^rows-of-17$|^rows$' --state state --no-sandbox --no-shrink --jobs 1 --threads 1 --workers 2 --rounds 1)
kjudge "${contest[@]}" --json cut.json & judge=$!
until compgen -G 'state/*/*.json' >/dev/null; do sleep 0.05; done
kill $judge; wait $judge; echo "status $?"
touch go; kjudge "${contest[@]}")sh");
  EXPECT_CONTAINS(ran.out, "The same command resumes it");
  EXPECT_CONTAINS(ran.out, "status 143");
  EXPECT_EQ(Node::parse(read(scratch() / "cut.json"))["complete"].text(), "false");
  EXPECT_CONTAINS(ran.err, "Checking 1 submission (1 checked before)");
  EXPECT_CONTAINS(ran.out, "argmin: 1 ranked, 1 unranked");
}

TEST(Rank, AnEntryThatOverrunsItsBudgetIsUnranked) {
  write("entries/hangs.c", rows_entry(0, "pause()"));
  EXPECT_CONTAINS(placing_of(rank({"--budget", "1"}), "hangs")["reason"].text(),
                  "more than the budget of 1 s");
}

TEST(Rank, AnEntryCannotReadAnother) {
  SKIP_WITHOUT("sandbox");
  write("entries/honest.h", rows_entry());
  write("entries/copier.c", "#include \"honest.h\"\n");
  write("entries/folder/copier.c", "#include \"../honest.h\"\n");
  fs::create_symlink(write("private.c", rows_entry()), scratch() / "entries/link.c");
  // Not even inside a folder that is admitted.
  const Ran ran = rank({"--allow-read", "."});
  for (const char* name : {"copier", "folder"})
    EXPECT_CONTAINS(placing_of(ran, name)["reason"].text(), "Permission denied");
  EXPECT_CONTAINS(placing_of(ran, "link")["reason"].text(), "it is a link");
}

TEST(Rank, BadUseIsRefused) {
  fs::create_directory(scratch() / "entries");
  EXPECT_TRUE(is_refused(rank(), "holds no submission"));
  write("entries/a.c", "");
  const std::string given =
      write("given.json", R"({"inputs": [{"dtype": "float32", "shape": [1], "values": [1]}]})");
  EXPECT_TRUE(is_refused(kjudge({"rank", "argmin", "entries", "--no-sandbox", "--case", given}),
                         "gives its own values"));
  EXPECT_TRUE(is_refused(kjudge({"rank", "argmin", "entries", "--no-sandbox", "--filter", "tie"}),
                         "no timed case"));
  EXPECT_TRUE(is_refused(kjudge({"rank", "argmin", "absent", "--no-sandbox"}), "absent"));
  for (const char* input : {"contest.json", "rows.json", "entries/a.c"})
    EXPECT_TRUE(is_refused(rank({"--html", input}), "would overwrite"));
  write("kjudge.json", "{}");
  EXPECT_TRUE(is_refused(kjudge({"rank", "argmin", "."}), "lies among the submissions"));
}

}  // namespace
}  // namespace kj::test

// Problems of the user's own in C++, and the project file.
#include "catalog/problems/project.hpp"

#include "base/system/text.hpp"
#include "support/fixtures.hpp"

namespace kj::test {
namespace {

TEST(Project, ANewProblemWorksAtOnceFromAnyFolderBelow) {
  const Ran ran = shell(R"sh(set -e; kjudge new --problem squares; mkdir -p deep/er; cd deep/er
kjudge list | head -n 2
kjudge describe squares | head -n 1
kjudge new squares --output mine.cpp; sed -i 's/j < x.size(1)/j < x.size(1) \/ 8 * 8/' mine.cpp
kjudge check --random-cases 5 --json ../../all.json
kjudge check squares --solution mine.cpp --random-cases 0 --shrink-to ../../small || echo "status $?"
kjudge complete --line 'kjudge run sq')sh");
  for (const char* part :
       {"squares  The sum of the squares of each row\n  solutions: baseline\n# squares\n",
        "wrong_answer: mine", "shrunk to", "status 1\nsquares\n"})
    EXPECT_CONTAINS(ran.out, part) << ran;
  const Ran all{0, "", "", Node::parse(read(scratch() / "all.json"))};
  EXPECT_TRUE(all.all_pass());
  EXPECT_EQ(all.first("case"), "known-answer");
  EXPECT_GT(all.results().size(), 30U);
  EXPECT_LT(split(read(scratch() / "squares/problem.cpp"), '\n').size(), 80U);
  EXPECT_TRUE(is_refused(kjudge({"new", "--problem", "squares"}), "already a problem"));
  EXPECT_TRUE(is_refused(kjudge({"new", "--problem", "../up"}), "cannot name a problem"));
}

TEST(Project, ItsCMakeFileBuildsAPluginThatKjudgeLoads) {
  if (is_sanitized) GTEST_SKIP() << "the sanitizer build's SDK needs flags of its own";
  const Ran ran = shell(
      "set -e; kjudge new --problem squares --output theirs; cmake -G Ninja -S theirs/squares -B "
      "out -DCMAKE_PREFIX_PATH=" +
      shell_word(built("")) + R"sh(
cmake --build out; kjudge check squares --problems-dir out --solution out/baseline.so --filter normal)sh");
  EXPECT_EQ(ran.status, 0) << ran;
}

TEST(Project, TheSoftmaxExampleIsRightAndGatesACommit) {
  if (is_sanitized) GTEST_SKIP() << "its parts have tests of their own under the sanitizers";
  const Ran ran =
      shell("cp -r " + shell_word(source("examples/softmax")) + R"sh( repo; cd repo; rm -rf build
export GIT_CONFIG_GLOBAL=/dev/null; git() { command git -c user.name=test -c user.email=test@example.invalid "$@"; }
kjudge check softmax >&2; echo "check $?"
kjudge check softmax --solution wrong.cpp --no-shrink >&2; echo "wrong $?"
git init -q; git add .; git commit -qm fast
sed -i '1i #include <unistd.h>' src/softmax.cpp; sed -i 's/^int kj_run.*{$/& usleep(20000);/' src/softmax.cpp; git commit -qam slow
kjudge ab --git HEAD~1 --filter '^256x1024$' --threads 1 --rounds 3 | tail -n 1)sh");
  EXPECT_EQ(ran.out, "check 0\nwrong 1\nFailed: 1 slower\n") << ran;
}

TEST(Project, BadOnesAreRefusedWithTheirCause) {
  EXPECT_TRUE(is_refused(kjudge({"list", "--problems-dir", "absent"}), "absent"));
  EXPECT_TRUE(is_refused(kjudge({"list", "--problems-dir", "."}), "holds no problem"));
  write("broken/problem.cpp", "nonsense");
  EXPECT_TRUE(is_refused(kjudge({"check", "broken", "--problems-dir", "."}), "problem.cpp:1"));
  const std::vector<std::pair<std::string, std::string>> refusals{
      {"", "kjudge.json:1: the file is empty"},
      {R"({"problem": "."})", "did you mean 'problems'"},
      {R"({"solutions": [{"problem": "argmin"}]})", "lacks \"file\""},
      {R"({"solutions": [{"problem": "agrmin", "file": "a.c"}]})", "did you mean 'argmin'"}};
  for (const auto& [text, cause] : refusals) {
    write("kjudge.json", text);
    EXPECT_TRUE(is_refused(kjudge({"list"}), cause));
  }
}

TEST(Project, AWrongBaselineIsTheProblemsFault) {
  ASSERT_EQ(shell("kjudge new --problem squares && kjudge new squares --output mine.cpp && sed -i "
                  "'s/j < x.size(1)/j + 1 < x.size(1)/' squares/solutions/baseline.cpp")
                .status,
            0);
  const Ran ran = kjudge({"check", "--solution", "mine.cpp"});
  EXPECT_EQ(ran.status, 2) << ran;
  EXPECT_CONTAINS(ran.err,
                  "the problem squares is at fault, so no solution was judged: its own baseline "
                  "gets wrong_answer");
  EXPECT_TRUE(ran.results().empty());
  EXPECT_EQ(kjudge({"check", "--solution", "baseline", "--filter", "normal"}).status, 1);
}

TEST(Precision, WidensBoundsButNotWhatIsExact) {
  const auto verdict = [](const std::string& problem, const std::string& file,
                          const std::string& variant, Words more) {
    more.insert(more.begin(), {"check", problem, "--solution", source("tests/solutions/" + file),
                               "--seed", "1", "--filter", "^small-"});
    return kjudge(more, {{"VARIANT", variant}}).first("verdict");
  };
  EXPECT_EQ(verdict("cdist_backward", "cdist_backward/plain_loop.cpp", "short-mantissa", {}),
            "wrong_answer");
  EXPECT_EQ(verdict("cdist_backward", "cdist_backward/plain_loop.cpp", "short-mantissa",
                    {"--precision", "bf16"}),
            "pass");
  EXPECT_EQ(verdict("channels_last_gather", "channels_last/sequential.cpp", "rounded",
                    {"--precision", "bf16"}),
            "wrong_answer");
}

}  // namespace
}  // namespace kj::test

// `ab`, on files and on commits, and the script behind the GitHub action. What is slower here
// sleeps for many times as long as the other side takes, so that no test depends on the machine's
// speed.
#include "app/contest/support.hpp"
#include "base/system/text.hpp"
#include "model/reports/comparisons.hpp"
#include "model/reports/conclusion.hpp"
#include "support/schema.hpp"

namespace kj::test {
namespace {

constexpr int long_pause_us = 20'000;

void write_versions() {
  write(
      "cases.jsonl",
      R"({"problem": "argmin", "name": "rows", "attrs": {"dim": 1}, "inputs": [{"dtype": "float32", "shape": [256, 1024]}]})");
  write("fast.c", rows_entry());
  write("slow.c", rows_entry(long_pause_us));
  write("wrong.c", rows_entry(0, "best = 0"));
}

Ran ab(const std::string& before, const std::string& after, Words more = {}) {
  write_versions();
  more.insert(more.begin(),
              {"ab", "argmin", before, after, "--case", "cases.jsonl", "--rounds", "3"});
  return kjudge(more);
}

TEST(Ab, SaysWhichWayItChanged) {
  const Ran slower = ab("fast.c", "slow.c");
  EXPECT_EQ(slower.status, 1) << slower;
  EXPECT_EQ(slower.report["comparisons/0/outcome"].text(), "slower");
  EXPECT_GT(slower.report["comparisons/0/low"].number(), 1.03);
  EXPECT_EQ(schema_errors(slower.report), "");
  const Ran faster = ab("slow.c", "fast.c");
  EXPECT_EQ(faster.status, 0);
  EXPECT_CONTAINS(faster.out, "Passed: 1 faster");
  EXPECT_CONTAINS(ab("fast.c", "slow.c", {"--threshold", "rows=1000000%"}).out, "Passed: 1 same");
}

TEST(Ab, ALostPassFails) {
  EXPECT_CONTAINS(ab("fast.c", "wrong.c").out, "Failed: 1 newly failing");
  EXPECT_EQ(ab("fast.c", write("fussy.c", rows_entry(0, "return KJ_UNSUPPORTED"))).status, 1);
  EXPECT_EQ(ab("wrong.c", "wrong.c").status, 1);
  EXPECT_CONTAINS(ab("wrong.c", "fast.c").out, "Passed: 1 fixed");
  EXPECT_EQ(ab("fussy.c", "fussy.c").status, 3);
  EXPECT_TRUE(is_refused(ab("cpu", "baselin"), "did you mean 'baseline'"));
}

TEST(Ab, WhenTheBudgetEndsItIsInconclusive) {
  const Ran ran = ab("cpu", "slow.c", {"--budget", "0.001"});
  EXPECT_EQ(ran.status, 3);
  EXPECT_CONTAINS(ran.out, "Inconclusive: 1 unsure");
  EXPECT_CONTAINS(ran.out, "the budget ended after 0 measurements; --budget 20 should settle it");
  EXPECT_EQ(ab("cpu", "slow.c", {"--budget", "0.001", "--fail-unsure"}).status, 1);
}

TEST(Ab, TheSameCodeIsNotTimed) {
  write("copy.c", "/* A copy. */\n" + rows_entry());
  for (const auto& [before, after] : {std::pair("cpu", "cpu"), {"fast.c", "copy.c"}}) {
    const Ran ran = ab(before, after, {"--budget", "0.001"});
    EXPECT_EQ(ran.status, 0) << ran;
    EXPECT_EQ(ran.report["comparisons/0/outcome"].text(), "same");
    EXPECT_FALSE(ran.report["results/0/time"].exists());
  }
}

TEST(Ab, EqualPythonFilesWithUnequalHelpersAreTimed) {
  SKIP_WITHOUT("numpy");
  for (const std::string side : {"old", "new"}) {
    write(side + "/mine.py",
          "import numpy, helper\ndef solution(x, dim):\n  helper.rest()\n  return x.argmin(dim)\n");
    write(side + "/helper.py",
          side == "old" ? "def rest(): pass\n" : "import time\ndef rest(): time.sleep(0.02)\n");
  }
  EXPECT_CONTAINS(ab("old/mine.py", "new/mine.py").out, "Failed: 1 slower");
}

TEST(Ab, UnsurePassesOnlyIfThreeTimesTheThresholdIsRuledOut) {
  const auto verdict = [](std::optional<Estimate> ratio) {
    const Comparisons gate{.is_paired = true, .cases = {{.ratio = ratio, .threshold = 0.03}}};
    return conclusion_of({.complete = true, .comparisons = gate}).verdict;
  };
  EXPECT_EQ(verdict(Estimate{1.02, 0.96, 1.089}), RunVerdict::pass);
  EXPECT_EQ(verdict(Estimate{1.02, 0.96, 1.091}), RunVerdict::inconclusive);
  EXPECT_EQ(verdict(std::nullopt), RunVerdict::inconclusive);
}

// A library with a build of its own, whose second commit is slow and makes the cases easier.
const std::string library_history = R"sh(set -e
export GIT_CONFIG_GLOBAL=/dev/null GIT_AUTHOR_NAME=test GIT_AUTHOR_EMAIL=test@example.invalid
export GIT_COMMITTER_NAME=test GIT_COMMITTER_EMAIL=test@example.invalid KJUDGE_CACHE=$PWD/cache
git init -q -b main 'my library'; cd 'my library'; cp ../fast.c kernel.c; cp ../cases.jsonl .; echo '*.so' >.gitignore
echo '{"solutions": [{"problem": "argmin", "name": "lib", "file": "lib.so",
       "build": "cc -O2 -shared -fPIC -I\"$KJUDGE_PREFIX/include\" kernel.c -o lib.so"}]}' >kjudge.json
git add .; git commit -qm fast; git tag v1
cp ../slow.c kernel.c; sed -i s/rows/easier/ cases.jsonl; git commit -qam slow
set +e; gate() { kjudge ab --git "$@" --case cases.jsonl --rounds 3 --no-shrink; echo "status $?"; }
)sh";

TEST(AbGit, BuildsBothCommitsAndUsesTheOldCases) {
  write_versions();
  const Ran ran = shell(library_history + R"sh(
cp ../wrong.c kernel.c
gate HEAD~1 --json ../report.json
echo "tree: $(git status --porcelain --ignored)."
gate v1 .
gate HEAD v1 --problem argmin --solution kernel.c)sh");
  const Node report = Node::parse(read(scratch() / "report.json"));
  EXPECT_EQ(report["comparisons/0/case"].text(), "rows");
  EXPECT_EQ(report["commit_depth"].number(), 2);
  for (const char* part :
       {"uncommitted changes were left out", "Failed: 1 slower", "status 1\ntree:  M kernel.c.\n",
        "Failed: 1 newly failing", "Passed: 1 faster\nstatus 0"})
    EXPECT_CONTAINS(ran.out, part) << ran;
}

TEST(AbGit, EachCommitIsBuiltWithItsOwnHeaders) {
  write_versions();
  const Ran ran = shell(library_history + R"sh(
mkdir inc; cp ../fast.c inc/body.h; echo '#include "body.h"' >kernel.c
echo '{"solutions": [{"problem": "argmin", "file": "kernel.c", "flags": ["-I", "inc"]}]}' >kjudge.json
git add .; git commit -qm header; cp ../wrong.c inc/body.h; git commit -qam wrong; cp ../fast.c inc/body.h
gate HEAD~1 | tail -n 2
for flags in -Iinc "-isystem inc"; do gate HEAD~1 --solution kernel.c --flags "$flags" | tail -n 2; done)sh");
  const std::string failed = "Failed: 1 newly failing\nstatus 1\n";
  EXPECT_EQ(ran.out, failed + failed + failed);
}

TEST(AbGit, AnAddedSolutionIsChecked) {
  write_versions();
  const Ran ran = shell(library_history + R"sh(
sed -i 's/}]}/}, {"problem": "argmin", "file": "more.c"}]}/' kjudge.json
for version in fast wrong; do cp ../$version.c more.c; gate HEAD . --solution more | tail -n 2; done)sh");
  EXPECT_EQ(ran.out, "Passed: 1 added\nstatus 0\nFailed: 1 added, 1 added and failing\nstatus 1\n")
      << ran;
}

TEST(AbGit, AShallowCloneIsToldWhatToFetch) {
  write_versions();
  const Ran ran = shell(library_history + R"sh(
git branch old v1; gate nonsense
git clone -q --depth 1 "file://$PWD" ../shallow; cd ../shallow
for ref in origin/old HEAD~1; do
  fetch=$(gate $ref 2>&1 | sed -n 's/.*Fetch it with: //p'); echo "$fetch"; eval "$fetch -q"; git rev-parse -q --verify $ref >/dev/null || echo missing
done)sh");
  EXPECT_CONTAINS(ran.err, "'nonsense' is not a commit");
  EXPECT_EQ(ran.out,
            "status 2\ngit fetch --depth=1 origin old:refs/remotes/origin/old\ngit fetch "
            "--unshallow origin\n");
}

TEST(AbGit, ASolutionThatIsGoneOrDoesNotBuildFails) {
  write_versions();
  const Ran ran =
      shell(library_history + "echo broken >kernel.c; gate v1 .; echo {} >kjudge.json; gate v1 .");
  EXPECT_CONTAINS(ran.out, "its build command exited with status 1");
  EXPECT_CONTAINS(ran.out, "Failed: 1 newly failing\nstatus 1");
  EXPECT_CONTAINS(ran.out, "Failed: 1 removed\nstatus 1");
}

TEST(Action, GatesACloneAndKeepsItsHistoryOnABranch) {
  write_versions();
  const Ran ran = shell(library_history + "script=" + shell_word(source("scripts/gate.sh")) + R"sh(
base=$(git rev-parse v1); git clone -q --bare . ../origin.git; git clone -q --depth 1 "file://$PWD/../origin.git" ../runner; cd ../runner
export GATE_KJUDGE=kjudge GATE_OUTPUT=$PWD/../out GITHUB_STEP_SUMMARY=$PWD/../summary.md GATE_HISTORY_BRANCH=times
export GATE_ARGUMENTS="--case cases.jsonl --rounds 3 --threads 1 --filter 'rows|\$(touch injected)|easier'"
GATE_ARGUMENTS="'unclosed" "$script" >&2; echo "quote $?"
GATE_BASE=$base "$script" >&2; echo "gate $?"
GATE_BASE=0000000000000000000000000000000000000000 GATE_RECORD=true "$script" >&2; echo "first $?"
GATE_BASE=$base GATE_THRESHOLD=1000000% GATE_RECORD=true "$script" >&2; echo "second $?"
git -C ../origin.git ls-tree -r --name-only times | wc -l; git status --porcelain; git branch --show-current; ls ../out)sh");
  EXPECT_EQ(ran.out,
            "quote 2\ngate 1\nfirst 0\nsecond "
            "0\n2\nmain\ngate.html\ngate.json\ngate.xml\nhistory.html\nrun.json\n")
      << ran;
  EXPECT_TRUE(read(scratch() / "summary.md").starts_with("## Failed: 1 slower"));
}

}  // namespace
}  // namespace kj::test

// What holds for every problem: its solutions and its starter are right.
#include <gtest/gtest.h>

#include <algorithm>

#include "app/judging/tour.hpp"
#include "base/system/files.hpp"
#include "base/system/machine.hpp"
#include "support/kjudge.hpp"

namespace kj::test {
namespace {

// Those that run in one process. A distributed problem's own tests cover it.
Words problems() {
  Words names;
  for (const fs::path& file : files_in(built("lib/kjudge/problems"), ".so"))
    names.push_back(file.stem());
  std::erase_if(names, [](const std::string& name) { return name.starts_with("distributed_"); });
  return names;
}

class Shipped : public testing::TestWithParam<std::string> {
 protected:
  static std::string case_file() { return source("tests/cases/" + GetParam() + ".jsonl"); }
};

TEST_P(Shipped, ReferenceAndSolutionsGivePyTorchsAnswers) {
  const Ran ran =
      kjudge({"check", "--case", case_file(), "--solution", "baseline", "--solution", "cpu"});
  EXPECT_TRUE(ran.all_pass()) << ran;
  EXPECT_EQ(std::ssize(ran.results("cpu")), std::ranges::count(read(case_file()), '\n'));
}

TEST_P(Shipped, SolutionsPassTheQuickSuite) {
  Words arguments{"check",      GetParam(), "--solution", "baseline",
                  "--solution", "cpu",      "--seed",     "1"};
  // Benchmarks, whose names start with a size, would take minutes under the sanitizers.
  if (is_sanitized) arguments.insert(arguments.end(), {"--filter", "^[a-z]"});
  const Ran ran = kjudge(arguments);
  EXPECT_TRUE(ran.all_pass()) << ran;
}

TEST_P(Shipped, CpuAgreesWithTheReferenceOnEveryVectorTargetAndThreadCount) {
  int seed = 100;
  for (const std::string& target : vector_targets()) {
    for (const char* threads : {"1", "2", "3", "7"}) {
      const Ran ran = kjudge({"check", GetParam(), "--solution", "cpu", "--filter", "^random-",
                              "--random-cases", is_sanitized ? "10" : "30", "--vector-target",
                              target, "--threads", threads, "--seed", std::to_string(++seed)});
      EXPECT_TRUE(ran.all_pass()) << ran;
      EXPECT_EQ(ran.report["machine/vector_target"].text(), target);
    }
  }
}

TEST_P(Shipped, TheTourKeepsTheSmallEdgeCasesAndTwoBenchmarks) {
  Selection chosen;
  EXPECT_TRUE(is_tour(chosen));
  chosen.problems = {GetParam()};
  EXPECT_FALSE(is_tour(chosen));
  ProblemPlan plan = plan_cases(chosen, 1).front();
  const auto count = [&](bool is_benchmark, bool is_random) {
    return std::ranges::count_if(plan.tasks, [&](const Task& task) {
      return (task.kind == CaseKind::benchmark) == is_benchmark &&
             (is_benchmark || task.needed_bytes() <= 128 << 10) &&
             task.item.name.starts_with("random-") == is_random;
    });
  };
  const auto edge_cases = count(false, false);
  shorten_for_tour(plan);
  EXPECT_EQ(count(false, false), edge_cases);
  EXPECT_EQ(count(false, true), 10);
  EXPECT_EQ(count(true, false), 2);
  EXPECT_EQ(std::ssize(plan.tasks), edge_cases + 10 + 2);
}

// In a copy with two problems, much as a first ./run.sh has only one.
TEST(Tour, HasALineForEachProblemAndSaysOnceWhatCannotRun) {
  fs::permissions(write("python", "#!/bin/sh\nexec python3 -S \"$@\"\n"), fs::perms::owner_all);
  const Ran ran = shell("mkdir k && cp -a " + shell_word(built("")) +
                        "/{bin,lib,share,include} k && rm k/lib/kjudge/problems/[cd]*.so && "
                        "k/bin/kjudge run --device cpu --python ./python --json tour.json");
  EXPECT_CONTAINS(ran.out, " passed, 0 failed");
  EXPECT_LT(std::ranges::count(ran.out + ran.err, '\n'), 14) << ran;
  for (const char* part : {"\nargmin  ", "\nmvn_log_prob  ", " pass  ", "%  cpu on "})
    EXPECT_CONTAINS(ran.out, part);
  EXPECT_CONTAINS(ran.out, "Not covered: torch_eager: ");
  const Ran stored{.out = "", .err = "", .report = Node::parse(read(scratch() / "tour.json"))};
  EXPECT_EQ(stored.count("skipped", "torch_eager"), 2);
  EXPECT_EQ(kjudge({"report", "tour.json"}).status, 0);
}

TEST_P(Shipped, StarterIsRight) {
  ASSERT_EQ(kjudge({"new", GetParam()}).status, 0);
  const Ran ran = kjudge({"check", "--case", case_file(), "--solution", GetParam() + ".cpp",
                          "--flags", "-O0 -Wall -Wextra -Werror"});
  EXPECT_TRUE(ran.all_pass()) << ran;
}

TEST_P(Shipped, TorchPeerGivesPyTorchsAnswers) {
  SKIP_WITHOUT("torch");
  const Ran ran = kjudge({"check", "--case", case_file(), "--solution", "torch_eager"});
  EXPECT_TRUE(ran.all_pass()) << ran;
}

INSTANTIATE_TEST_SUITE_P(Problem, Shipped, testing::ValuesIn(problems()),
                         [](const auto& named) { return named.param; });

}  // namespace
}  // namespace kj::test

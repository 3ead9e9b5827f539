// distributed_irfft2's solutions, on real ranks.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "base/system/machine.hpp"
#include "engine/backends/ranks/messages.hpp"
#include "kjudge/random.hpp"
#include "kjudge/tensor.hpp"
#include "support/kjudge.hpp"

namespace kj::test {
namespace {

class Irfft2OnRanks : public testing::Test {
 protected:
  void SetUp() override { SKIP_WITHOUT("mpi"); }

  static std::string case_file() { return source("tests/cases/distributed_irfft2.jsonl"); }

  static Ran check(const Words& solutions, Words arguments,
                   const std::map<std::string, std::string>& environment = {}) {
    arguments.insert(arguments.begin(), {"check", "distributed_irfft2", "--seed", "1"});
    for (const std::string& name : solutions)
      arguments.insert(arguments.end(), {"--solution", name});
    return kjudge(arguments, environment);
  }
};

// It may decline a case, but passes at least `least` and fails none.
void expect_right_where_supported(const Ran& ran, const std::string& solution, int least) {
  EXPECT_GE(ran.count("pass", solution), least) << ran;
  EXPECT_EQ(ran.count("pass", solution) + ran.count("unsupported", solution),
            std::ssize(ran.results(solution)))
      << ran;
}

// The most that any rank sent.
double busiest(const Node& result, const std::string& counter) {
  double most = 0;
  for (const Node& rank : result["per_rank"].items()) {
    most = std::max(most, rank[counter].number());
  }
  return most;
}

TEST_F(Irfft2OnRanks, ReferenceAndSolutionsGivePyTorchsAnswers) {
  const Ran ran = check({"baseline", "cpu", "fftw_mpi"}, {"--case", case_file()});
  const auto cases = std::ranges::count(read(case_file()), '\n');
  EXPECT_EQ(ran.count("pass", "cpu"), cases) << ran;
  EXPECT_EQ(ran.count("pass", "fftw_mpi"), cases) << ran;
  expect_right_where_supported(ran, "baseline", 5);
}

TEST_F(Irfft2OnRanks, StarterIsRight) {
  ASSERT_EQ(kjudge({"new", "distributed_irfft2"}).status, 0);
  const Ran ran = check({"distributed_irfft2.cpp"},
                        {"--case", case_file(), "--flags", "-O0 -Wall -Wextra -Werror"});
  EXPECT_TRUE(ran.all_pass()) << ran;
}

TEST_F(Irfft2OnRanks, BaselineAndCpuPassRandomCases) {
  const Ran ran = check({"baseline", "cpu"}, {"--ranks", "1,2,3,4,8", "--filter", "^random-",
                                              "--random-cases", is_sanitized ? "10" : "30"});
  EXPECT_EQ(ran.count("pass", "cpu"), is_sanitized ? 50 : 150) << ran;
  expect_right_where_supported(ran, "baseline", 1);
}

// FFTW's planner calls collectives all the time, so it crawls on more ranks than cores.
TEST_F(Irfft2OnRanks, CpuPassesRandomCasesWithoutSharedWindows) {
  const Ran ran =
      check({"cpu"}, {"--ranks", "2,3,5", "--filter", "^random-", "--random-cases", many(30)},
            {{"IRFFT2_MESSAGES", "1"}});
  EXPECT_TRUE(ran.all_pass()) << ran;
}

TEST_F(Irfft2OnRanks, CpuSendsNothingOfLargePlanesOnOneHost) {
  const std::string file =
      write("case.json", R"({"inputs": [{"dtype": "complex64", "shape": [3, 700, 513]}]})");
  const Ran ran = check({"cpu"}, {"--case", file, "--ranks", "3", "--threads", "1"});
  ASSERT_TRUE(ran.all_pass()) << ran;
  EXPECT_EQ(busiest(ran.results("cpu")[0], "bytes_sent"), 0);
}

TEST_F(Irfft2OnRanks, FftwPeerPassesRandomCases) {
  const Ran ran = check(
      {"fftw_mpi"}, {"--ranks", "2", "--filter", "^(random-|rows-|no-)", "--random-cases", "15"});
  expect_right_where_supported(ran, "fftw_mpi", 15);
}

TEST_F(Irfft2OnRanks, CpuPassesTheEdgeCasesOnEveryVectorTarget) {
  // Each target also takes another count of ranks and of threads.
  int turn = 0;
  for (const std::string& target : vector_targets()) {
    const Ran ran =
        check({"cpu"},
              {"--filter", "^([a-z]|..x..$)", "--random-cases", "5", "--vector-target", target,
               "--ranks", std::to_string(3 - turn % 3), "--threads", std::to_string(1 + turn % 3)});
    EXPECT_TRUE(ran.all_pass()) << ran;
    ++turn;
  }
}

TEST_F(Irfft2OnRanks, CpuPassesThinPlanesOfEveryKindOfLength) {
  std::string cases;
  int count = 0;
  for (const int length : {128, 243, 250, 2 * 127, 7 * 131, 1009, 8 * 257}) {
    for (const char* dtype : {"complex64", "complex128"}) {
      const int side = 1 + count++ % 7;
      for (const auto& [height, width] : {std::pair(side, length), std::pair(length, side)}) {
        // Every third x is short of columns.
        cases += fmt::format(R"({{"problem": "distributed_irfft2", "attrs": {{"s": [{0}, {1}]}},)"
                             R"( "inputs": [{{"dtype": "{2}", "shape": [{3}, {0}, {4}]}}]}})"
                             "\n",
                             height, width, dtype, 1 + count % 4 / 3,
                             width / (count % 3 == 0 ? 5 : 2) + 1);
      }
    }
  }
  int turn = 0;
  for (const std::string& target : vector_targets()) {
    const Ran ran = check({"cpu"}, {"--case", write("thin.jsonl", cases), "--vector-target", target,
                                    "--ranks", std::to_string(1 + ++turn % 3)});
    EXPECT_EQ(ran.count("pass", "cpu"), 2 * count) << ran;
  }
}

// Each stack is for one of cpu's ways, in one step or in several.
TEST_F(Irfft2OnRanks, CpuPassesStacksOfPlanesInAnyLayout) {
  const std::vector<Shape> stacks{{3, 1, 256},  {2, 2, 515},  {5, 2, 40'000}, {37, 1, 2},
                                  {50, 3, 131}, {29, 127, 4}, {700, 20, 22},  {41, 72, 80}};
  Random random(Noise(1));
  std::string cases;
  int count = 0;
  for (const Shape& stack : stacks) {
    for (int variant = 0; variant < 5; ++variant, ++count) {
      Shape shape{stack[0], stack[1], stack[2] / 2 + 1};
      if (variant >= 3) shape = {shape[0], random.between(0, 3 * shape[1]), shape[2]};
      if (variant >= 4) shape[2] = random.between(0, 2 * shape[2]);
      Shape dims{1, 2};
      if (variant == 2) {
        shape = {shape[2], shape[0], shape[1]};
        dims = {2, 0};
      }
      const std::int64_t step = variant == 1 ? 2 : 1;
      cases += fmt::format(
          R"({{"problem": "distributed_irfft2", "attrs": {{"s": [{}, {}], "dim": [{}]}},)"
          R"( "inputs": [{{"dtype": "{}", "shape": [{}], "strides": [{}, {}, {}]}}]}})"
          "\n",
          stack[1], stack[2], fmt::join(dims, ", "), random.pick({"complex64", "complex128"}),
          fmt::join(shape, ", "), step * shape[1] * shape[2], step * shape[2], step);
    }
  }
  int turn = 0;
  for (const std::string& target : vector_targets()) {
    const Ran ran = check(
        {"cpu"}, {"--case", write("stacks.jsonl", cases), "--vector-target", target, "--ranks",
                  std::to_string(3 - turn % 3), "--threads", std::to_string(1 + turn % 3)});
    EXPECT_EQ(ran.count("pass", "cpu"), count) << ran;
    ++turn;
  }
}

TEST_F(Irfft2OnRanks, MistakesFail) {
  const auto verdict = [](const std::string& mistake, const std::string& name) {
    return check({source("tests/solutions/distributed_irfft2/mistakes.cpp")},
                 {"--ranks", "2", "--filter", "^" + name + "$"}, {{"VARIANT", mistake}})
        .first("verdict");
  };
  EXPECT_EQ(verdict("none", "nyquist-column"), "pass");
  EXPECT_EQ(verdict("half-precision", "large-primes"), "wrong_answer");
  EXPECT_EQ(verdict("dropped-term", "large-primes"), "wrong_answer");
  EXPECT_EQ(verdict("doubled-nyquist", "nyquist-column"), "wrong_answer");
  EXPECT_EQ(verdict("last-column-single", "odd-width-has-no-nyquist"), "wrong_answer");
  EXPECT_EQ(verdict("mixed-planes", "planes-of-any-scale"), "wrong_answer");
}

TEST_F(Irfft2OnRanks, PythonSolutionsAreRight) {
  SKIP_WITHOUT("torch");
  const std::string foreign = source("tests/solutions/distributed_irfft2/parallel_kernel_bench.py");
  const Ran regular = check({"baseline", foreign},
                            {"--ranks", "2", "--filter",
                             "^(default-size|norm-|nyquist|columns-padded|batch-between|gaps)"});
  EXPECT_TRUE(regular.all_pass()) << regular;
  const Ran any = check({"torch_gloo"}, {"--ranks", "3", "--filter", "^(random-|no-|empty-|rows-)",
                                         "--random-cases", "20"});
  EXPECT_TRUE(any.all_pass()) << any;
}

// The formulas of the statement's "Traffic" section.
TEST_F(Irfft2OnRanks, TrafficIsAsTheStatementSays) {
  constexpr double planes = 2;
  constexpr double height = 512;
  constexpr double width = 1024;
  constexpr double v = planes * height * width * sizeof(float);
  constexpr double x = v * (1 + 2 / width);
  const std::string file = write(
      "case.json",
      fmt::format(
          R"({{"problem": "distributed_irfft2", "inputs": [{{"dtype": "complex64", "shape": [{}, {}, {}]}}]}})",
          planes, height, width / 2 + 1));
  for (const double p : {2, 4, 8}) {
    // On more ranks, FFTW's planner may choose a transposition with other traffic.
    const Words solutions =
        p == 2 ? Words{"baseline", "cpu", "fftw_mpi"} : Words{"baseline", "cpu"};
    const Ran ran =
        check(solutions, {"--case", file, "--ranks", fmt::format("{}", p), "--threads", "1"},
              {{"IRFFT2_MESSAGES", "1"}});
    ASSERT_TRUE(ran.all_pass()) << ran;
    const double all_to_all = (p - 1) / (p * p);

    const Node baseline = ran.results("baseline")[0];
    EXPECT_EQ(busiest(baseline, "bytes_sent"), 2 * v * (p - 1) / p + 2 * v * all_to_all);
    EXPECT_EQ(busiest(baseline, "messages_sent"), 2 * (p - 1));

    const Node cpu = ran.results("cpu")[0];
    const double steps = v / p / (512 << 10);
    const double groups = std::min(planes, steps);
    EXPECT_EQ(busiest(cpu, "bytes_sent"), x / (2 * p) + v * all_to_all);
    EXPECT_EQ(busiest(cpu, "messages_sent"), steps * p + (p > 2 ? groups : 0));
    EXPECT_LE(busiest(cpu, "bytes_sent"), busiest(baseline, "bytes_sent") / 2);

    if (p > 2) continue;
    const Node fftw = ran.results("fftw_mpi")[0];
    EXPECT_NEAR(busiest(fftw, "bytes_sent") / ((2 * x + v) * all_to_all), 1, 0.01);
    EXPECT_EQ(busiest(fftw, "messages_sent"), 3 * (p - 1) * planes);
  }
}

}  // namespace
}  // namespace kj::test

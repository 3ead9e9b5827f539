// Gather and scatter: what their cases accept, catch and refuse, and the engine's streaming paths.
#include <gtest/gtest.h>

#include <kjudge/random.hpp>

#include "base/system/machine.hpp"
#include "kjudge/problem.hpp"
#include "support/kjudge.hpp"

namespace kj::test {
namespace {

const char* const gather = "channels_last_gather";
const char* const scatter = "channels_last_scatter";

std::string test_solution(const std::string& name) {
  return source("tests/solutions/channels_last/" + name);
}

std::string input(const std::string& shape, const std::string& dtype = "float32",
                  const std::string& strides = "") {
  return R"({"dtype": ")" + dtype + R"(", "shape": [)" + shape + "]" +
         (strides.empty() ? "" : R"(, "strides": [)" + strides + "]") + "}";
}

std::string repeated(const std::string& item, int count) {
  std::string list = item;
  for (int i = 1; i < count; ++i) list += "," + item;
  return list;
}

std::string case_line(const std::string& problem, const std::string& attrs,
                      const std::string& inputs, const std::string& name = "case") {
  return R"({"problem": ")" + problem + R"(", "name": ")" + name + R"(", "attrs": {)" + attrs +
         R"(}, "inputs": [)" + inputs + "]}\n";
}

Ran check(const std::string& cases, const Words& options = {}) {
  Words arguments{"check", "--case", write("cases.jsonl", cases), "--solution", "cpu"};
  arguments.insert(arguments.end(), options.begin(), options.end());
  return kjudge(arguments);
}

void expect_refused(const std::string& problem, const std::string& attrs, const std::string& inputs,
                    const std::string& cause) {
  const Ran ran = check(case_line(problem, attrs, inputs));
  EXPECT_EQ(ran.status, 2) << ran;
  EXPECT_CONTAINS(ran.err, cause);
}

class ChannelsLast : public testing::TestWithParam<std::string> {
 protected:
  static void expect_random_cases_pass(const std::string& solution) {
    const Ran ran =
        kjudge({"check", GetParam(), "--solution", test_solution(solution), "--filter", "^random-",
                "--random-cases", many(2000), "--seed", "1", "--threads", "1"});
    EXPECT_TRUE(ran.all_pass()) << ran;
    EXPECT_EQ(std::to_string(ran.count("pass")), many(2000));
  }

  static Ran check_built_in(const std::string& solution, const std::string& filter,
                            const std::map<std::string, std::string>& environment = {}) {
    return kjudge({"check", GetParam(), "--solution", test_solution(solution), "--filter", filter,
                   "--seed", "1", "--random-cases", "0"},
                  environment);
  }
};

TEST_P(ChannelsLast, SequentialLoopPassesRandomCases) {
  expect_random_cases_pass("sequential.cpp");
}

TEST_P(ChannelsLast, LayoutsAreThoseThatPyTorchChooses) {
  SKIP_WITHOUT("torch");
  expect_random_cases_pass("torch_layout.py");
  const Ran ran = check_built_in("torch_layout.py", "^[a-z]");
  EXPECT_TRUE(ran.all_pass()) << ran;
}

TEST_P(ChannelsLast, ReturningAnotherLayoutFails) {
  SKIP_WITHOUT("torch");
  const Ran ran = check_built_in("torch_layout.py", "^layout-is-kept$", {{"VARIANT", "layout"}});
  EXPECT_EQ(ran.first("verdict"), "wrong_answer") << ran;
  EXPECT_CONTAINS(ran.out, "strides");
}

TEST_P(ChannelsLast, EachMistakeFailsABuiltInCase) {
  const std::string filter = "^float32-";
  const Ran honest = check_built_in("sequential.cpp", filter);
  ASSERT_TRUE(honest.all_pass()) << honest;
  for (const char* mistake : {"rounded", "quiet-nan", "dropped", "boundary", "layout"}) {
    const Ran ran = check_built_in("sequential.cpp", filter, {{"VARIANT", mistake}});
    EXPECT_EQ(ran.status, 1) << mistake << ran;
    EXPECT_GT(ran.count("wrong_answer"), 0) << mistake << ran;
  }
}

INSTANTIATE_TEST_SUITE_P(Problem, ChannelsLast, testing::Values(gather, scatter),
                         [](const auto& named) { return named.param; });

TEST(Gather, InvalidCasesNameTheirCause) {
  const std::string matrix = input("2, 3");
  expect_refused(gather, "", "", "takes 1 to 1024 inputs, not 0");
  expect_refused(gather, "", repeated(matrix, 1025), "1024");
  expect_refused(gather, "", input(""), "0-d input");
  expect_refused(gather, "", input("2", "uint16"), "copy it as int16");
  expect_refused(gather, "", input(repeated("1", 17)), "16");
  expect_refused(gather, "", matrix + "," + input("2, 3", "int32"), "input 1 has dtype int32");
  expect_refused(gather, "", matrix + "," + input("6"), "input 1 has rank 1");
  expect_refused(gather, "", matrix + "," + input("2, 4"), "sizes differ in dim 1");
  expect_refused(gather, R"("dim": 2)", matrix, "dim 2 is out of range");
  expect_refused(gather, R"("memory_format": "channels_last")", matrix, "needs rank 4 or 5");
  expect_refused(gather, R"("memory_format": "nhwc")", matrix, "nhwc");
}

TEST(Scatter, InvalidCasesNameTheirCause) {
  const std::string five = input("5");
  expect_refused(scatter, R"("chunks": 2)", five + "," + five, "takes 1 input, not 2");
  expect_refused(scatter, R"("chunks": 2)", input(""), "0-d input");
  expect_refused(scatter, R"("chunks": 2, "dim": -2)", five, "dim -2 is out of range");
  expect_refused(scatter, "", five, "neither");
  expect_refused(scatter, R"("chunks": 1, "chunk_sizes": [5])", five, "both");
  expect_refused(scatter, R"("chunks": 0)", five, "chunks is 0");
  expect_refused(scatter, R"("chunks": 1025)", input("1025"), "gives 1025 outputs");
  expect_refused(scatter, R"("chunks": 9223372036854775807)", input("0"), "(use 1 to 1024)");
  expect_refused(scatter, R"("chunk_sizes": [])", input("0"), "gives 0 outputs");
  expect_refused(scatter, R"("chunk_sizes": [2, 2])", five, "sum to 4, but must add up to 5");
  expect_refused(scatter, R"("chunk_sizes": [6, -1])", five, "negative size -1");
  expect_refused(scatter, R"("chunk_sizes": [9223372036854775807, 9223372036854775807, 7])", five,
                 "must add up to 5");
}

TEST(CopyEngine, TakesTheMostTensorsAllowed) {
  const Ran ran = check(case_line(gather, R"("dim": 1)", repeated(input("37, 1"), 1024)) +
                        case_line(scatter, R"("dim": 1, "chunks": 1024)", input("37, 1024")));
  EXPECT_TRUE(ran.all_pass()) << ran;
  EXPECT_EQ(ran.count("pass"), 2);
}

// Only outputs of 1 MiB and more are staged and streamed, and random cases are smaller.
TEST(CopyEngine, StreamsOddShapesOnEveryVectorTarget) {
  const std::string columns = R"("dim": 1)";
  const std::string quarters = R"("dim": 1, "chunks": 4)";
  const std::string cases =
      case_line(gather, columns, repeated(input("350003, 1"), 3), "planes") +
      case_line(gather, columns, repeated(input("87501, 3", "float32", "4, 1"), 4),
                "spilling-runs") +
      case_line(gather, columns, repeated(input("171, 1031", "float64"), 3), "long-runs") +
      case_line(gather, columns, input("727, 731", "float64", "1, 733"), "transpose") +
      case_line(scatter, quarters, input("262147, 4"), "planes") +
      case_line(scatter, quarters, input("95327, 11"), "spilling-runs");
  int threads = 3;
  for (const std::string& target : vector_targets()) {
    const Ran ran =
        check(cases, {"--vector-target", target, "--threads", std::to_string(threads++ % 3 + 1)});
    EXPECT_TRUE(ran.all_pass()) << ran;
  }
}

// Dense parts of 1 MiB in all, whose runs lie round the lengths at which the kernel changes.
std::string woven_cases(Random& random, const std::string& name) {
  const std::int64_t shortest = random.pick({1, 2, 3, 4, 7, 10, 11, 12, 16, 30, 31, 32, 64, 200});
  const std::int64_t spread = random.pick({0, 1, 40});
  std::vector<std::int64_t> runs(random.pick({2, 2, 3, 4, 5, 7}));
  std::int64_t total = 0;
  for (std::int64_t& run : runs) total += run = shortest + random.between(0, spread);
  const std::string rows = std::to_string((1 << 20) / total + random.between(1, 200)) + ", ";
  std::string parts;
  std::string sizes;
  for (const std::int64_t run : runs) {
    parts += (parts.empty() ? "" : ",") + input(rows + std::to_string(run), "uint8");
    sizes += (sizes.empty() ? "" : ",") + std::to_string(run);
  }
  return case_line(gather, R"("dim": 1)", parts, name) +
         case_line(scatter, R"("dim": 1, "chunk_sizes": [)" + sizes + "]",
                   input(rows + std::to_string(total), "uint8"), name);
}

TEST(CopyEngine, WeavesDensePartsOnEveryVectorTarget) {
  Random random(Noise(1));
  for (const std::string& target : vector_targets()) {
    std::string cases;
    for (int n = 0; n < 10; ++n) cases += woven_cases(random, "woven-" + std::to_string(n));
    const Ran ran = check(cases, {"--vector-target", target});
    EXPECT_EQ(ran.count("pass"), 20) << cases << ran;
  }
}

}  // namespace
}  // namespace kj::test

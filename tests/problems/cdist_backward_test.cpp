// cdist_backward through the command line: its answers, both sides of its bound, and its refusals.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/system/machine.hpp"
#include "base/system/text.hpp"
#include "support/kjudge.hpp"

namespace kj::test {
namespace {

using Environment = std::map<std::string, std::string>;

Ran check(const Words& solutions, const Words& options, const Environment& environment = {}) {
  Words arguments{"check", "cdist_backward", "--seed", "1"};
  for (const std::string& name : solutions) arguments.insert(arguments.end(), {"--solution", name});
  arguments.insert(arguments.end(), options.begin(), options.end());
  return kjudge(arguments, environment);
}

Ran check_random(const std::string& solution, int count) {
  return check({solution}, {"--filter", "^random-", "--random-cases", many(count)});
}

std::string loop() { return source("tests/solutions/cdist_backward/plain_loop.cpp"); }

/// Without `values` the tensor is generated.
std::string tensor(const std::string& shape, const std::string& values = "",
                   const std::string& dtype = "float32") {
  return fmt::format(R"({{"dtype": "{}", "shape": [{}]{}}})", dtype, shape,
                     values.empty() ? "" : R"(, "values": [)" + values + "]");
}

std::string case_line(const std::string& attrs, const Words& inputs) {
  static int number = 0;
  return fmt::format(
      R"({{"problem": "cdist_backward", "name": "case-{}", "attrs": {{{}}}, "inputs": [{}]}})"
      "\n",
      number++, attrs, fmt::join(inputs, ", "));
}

Ran check_lines(const Words& solutions, const std::string& lines,
                const Environment& environment = {}) {
  return check(solutions, {"--case", write("cases.jsonl", lines)}, environment);
}

TEST(CdistBackward, GeneratedDistancesAreTrue) {
  const std::string x1 = tensor("1, 2", "0, 0.5");
  std::string lines;
  for (const std::string p : {"0", "0.5", "1", "1.5", "1.7", "2", "3", R"("inf")"}) {
    const std::string attrs = R"("p": )" + p;
    lines += case_line(attrs, {tensor("1, 1"), x1, tensor("1, 2", "3, 4"), tensor("1, 1")});
    lines += case_line(attrs, {tensor("1, 9"), x1, tensor("9, 2"), tensor("1, 9")});
    // Enough terms that the generator reorders and scales distances which it derived once.
    const std::string pairs = tensor("2, 3, 40, 50");
    lines += case_line(attrs, {pairs, tensor("2, 1, 40, 7"), tensor("3, 50, 7"), pairs});
  }
  const Ran run = check_lines({loop()}, lines, {{"AUDIT_DIST", "1"}});
  EXPECT_TRUE(run.all_pass()) << run;
}

std::string cases_at_the_ends_of_the_range() {
  struct Extreme {
    double p, g, gap, other_gaps;
  };
  constexpr std::array<Extreme, 12> extremes{{{2, 1e30, 1e-20, 0},     // g / d overflows
                                              {3, 1e-20, 1e-25, 0},    // d^2 underflows
                                              {3, 1, 1e25, 1e24},      // d^2 overflows
                                              {7, 1, 1e8, 9e7},        // d^6 overflows
                                              {5.5, 1, 1e-10, 9e-11},  // d^4.5 underflows
                                              {40, 1, 1, 0.09},        // powers are denormal
                                              {1.1, 1, 1e38, 1e36},    // 1 / d is denormal
                                              {60, 1, 1e-3, 9e-4},     // d^59 underflows
                                              {0.5, 1, 1e-42, 1},      // a denormal difference
                                              {1.5, 1, 1e-42, 1e-41},  // only such
                                              {0.8, 1, 1e-42, 1},      // delta / d underflows
                                              {1, 1, 1e-42, 0}}};
  constexpr int r2 = 67;
  std::string lines;
  for (const Extreme& extreme : extremes) {
    for (const int m : {3, 31}) {
      std::vector<double> x2(r2 * m, extreme.other_gaps);
      for (int j = 0; j < r2; ++j) x2[j * m + j % m] = j % 3 == 0 ? -extreme.gap : extreme.gap;
      const auto given = [](int rows, int columns, const std::vector<double>& values) {
        return tensor(fmt::format("{}, {}", rows, columns),
                      fmt::format("{:e}", fmt::join(values, ", ")));
      };
      lines +=
          case_line(fmt::format(R"("p": {}, "wrt": "both")", extreme.p),
                    {given(1, r2, std::vector(r2, extreme.g)), given(1, m, std::vector(m, -0.0)),
                     given(r2, m, x2), tensor(fmt::format("1, {}", r2))});
    }
  }
  return lines;
}

TEST(CdistBackward, CpuIsRightAtTheEndsOfTheRange) {
  const std::string lines = cases_at_the_ends_of_the_range();
  const Ran run = check_lines({"cpu", "baseline"}, lines);
  EXPECT_EQ(run.count("pass", "cpu"), std::ranges::count(lines, '\n')) << run;
  // Powers that are taken before the division do leave the range, and the bound sees it.
  EXPECT_GE(run.count("wrong_answer", "baseline"), 4) << run;
}

// With one term in each sum, the bound has no room for a careless power.
std::string cases_of_every_kind_of_power() {
  std::string lines;
  for (const char* p : {"0.01", "0.3", "0.99", "1.001", "2.5", "3.3", "4", "5", "7.5", "11.5", "12",
                        "12.5", "13", "77.7"}) {
    for (const char* dtype : {"float32", "float64"}) {
      const auto sized = [&](int rows, int columns) {
        return fmt::format(R"({{"dtype": "{}", "shape": [{}, {}]}})", dtype, rows, columns);
      };
      for (const int m : {3, 32}) {
        lines += case_line(fmt::format(R"("p": {}, "wrt": "both")", p),
                           {sized(1, 400), sized(1, m), sized(400, m), sized(1, 400)});
      }
    }
  }
  return lines;
}

TEST(CdistBackward, CpuIsRightForEveryKindOfPower) {
  const Ran run = check_lines({"cpu"}, cases_of_every_kind_of_power());
  EXPECT_TRUE(run.all_pass()) << run;
}

TEST(CdistBackward, CudaIsRightForEveryKindOfPower) {
  SKIP_WITHOUT("cuda-emulator");
  const Ran run = check_lines({"cuda", "cuda_baseline"}, cases_of_every_kind_of_power());
  EXPECT_TRUE(run.all_pass()) << run;
}

// Only `bell` has the proof hold for most rows.
TEST(CdistBackward, CpuTakesTheMatrixFormOnlyWhereItIsWithinTheBound) {
  std::string lines;
  for (const std::string dtype : {"float32", "float64"}) {
    const auto filled = [&](const std::string& shape, const std::string& fill) {
      return fmt::format(R"({{"dtype": "{}", "shape": [{}], "fill": "{}"}})", dtype, shape, fill);
    };
    for (const std::string fill : {"bell", "rare", "planted", "ties", "far", "tiny", "huge"}) {
      const std::string pairs = filled("263, 651", "bell");
      lines += case_line("", {pairs, filled("263, 67", fill), filled("651, 67", fill), pairs});
    }
  }
  for (const std::string& target : vector_targets()) {
    const Ran run =
        check({"cpu"}, {"--case", write("cases.jsonl", lines), "--vector-target", target});
    EXPECT_TRUE(run.all_pass()) << run;
  }
}

TEST(CdistBackward, CudaIsRightAtTheEndsOfTheRange) {
  SKIP_WITHOUT("cuda-emulator");
  const Ran run = check_lines({"cuda", "cuda_baseline"}, cases_at_the_ends_of_the_range());
  EXPECT_TRUE(run.all_pass()) << run;
}

// The more multiprocessors, the more parts a sum is split into.
TEST(CdistBackward, CudaIsRightOnALargeGpu) {
  SKIP_WITHOUT("cuda-emulator");
  const Ran run =
      check({"cuda"}, {"--filter", "^(long-x|many-pairs-few|three-batches)", "--suite", "full"},
            {{"KJUDGE_EMULATED_SMS", "108"}});
  EXPECT_TRUE(run.all_pass()) << run;
}

TEST(CdistBackward, BoundAdmitsASequentialLoop) {
  const Ran run = check_random(loop(), 2000);
  EXPECT_TRUE(run.all_pass()) << run;
}

TEST(CdistBackward, BoundAdmitsPyTorchsDirectKernel) {
  SKIP_WITHOUT("torch");
  const Ran run = check_random("torch_eager", 2000);
  EXPECT_TRUE(run.all_pass()) << run;
}

/// The loop passes every case that `filter` picks, and with `mistake` fails them all.
void expect_caught(const std::string& mistake, const std::string& filter) {
  SCOPED_TRACE(mistake);
  const Ran honest = check({loop()}, {"--filter", filter});
  EXPECT_TRUE(honest.all_pass()) << honest;
  const Ran flawed = check({loop()}, {"--filter", filter}, {{"VARIANT", mistake}});
  EXPECT_EQ(flawed.status, 1) << flawed;
  EXPECT_EQ(flawed.count("wrong_answer"), honest.count("pass")) << flawed;
}

TEST(CdistBackward, BoundRejectsEachMistake) {
  expect_caught("short-mantissa", "^(float32-p(1|1.7|2)-m31|many-pairs-few-columns)$");
  expect_caught("dropped-term", "^long-x2$");  // One of 9001.
  expect_caught("ignores-p", "^(p0|float32-p(1|1.7|3|inf)-m3)$");
  expect_caught("multiplies-first", "p2-close-points-far-from-origin|^far-small-");
}

TEST(CdistBackward, MatrixProductFailsFarFromTheOriginButPassesTheTimedInputs) {
  SKIP_WITHOUT("torch");
  const Ran run = check({"torch_matmul"}, {"--filter", "^(far-)?64x128x128x32-p2$|^p12$"});
  std::map<std::string, std::string> verdicts;
  for (const Node& result : run.results())
    verdicts[result["case"].text()] = result["verdict"].text();
  const std::map<std::string, std::string> expected{{"64x128x128x32-p2", "pass"},
                                                    {"far-64x128x128x32-p2", "wrong_answer"},
                                                    {"p12", "unsupported"}};
  EXPECT_EQ(verdicts, expected) << run;
}

void expect_refusal(const std::string& attrs, const Words& inputs, const std::string& cause) {
  const Ran run = check_lines({"baseline"}, case_line(attrs, inputs));
  EXPECT_EQ(run.status, 2) << run;
  EXPECT_CONTAINS(run.err, cause);
}

TEST(CdistBackward, NamesWhatIsWrongWithACase) {
  const std::string pairs = tensor("1, 2");
  const std::string x1 = tensor("1, 1");
  const std::string x2 = tensor("2, 1");
  expect_refusal("", {pairs, x1, x2}, "takes 4 inputs");
  expect_refusal(R"("p": -1)", {pairs, x1, x2, pairs}, "p = -1 is negative");
  expect_refusal(R"("p": "nan")", {pairs, x1, x2, pairs}, "p is NaN");
  expect_refusal(R"("wrt": "x2")", {pairs, x1, x2, pairs}, "wrt");
  expect_refusal("", {pairs, tensor("1, 1", "", "float64"), x2, pairs}, "mixed dtypes");
  expect_refusal("", {tensor("1, 2", "", "int32"), x1, x2, pairs}, "grad has dtype int32");
  expect_refusal("", {pairs, tensor("1"), x2, pairs}, "at least 2 dimensions");
  expect_refusal("", {pairs, x1, tensor("2, 3"), pairs}, "x1 has 1 columns but x2 has 3");
  expect_refusal("", {pairs, tensor("2, 1, 1"), tensor("3, 2, 1"), pairs}, "do not broadcast");
  expect_refusal("", {tensor("2, 1"), x1, x2, pairs}, "grad has shape [2, 1]");
  expect_refusal("", {pairs, x1, x2, tensor("1, 1, 2")}, "dist has shape [1, 1, 2]");
  expect_refusal("", {tensor("1, 2", R"(1, "nan")"), x1, x2, pairs}, "grad[0, 1] is nan");
  expect_refusal("", {pairs, x1, tensor("2, 1", R"("inf", 1)"), pairs}, "must be finite");
  expect_refusal("", {pairs, x1, x2, tensor("1, 2", "1, -1")}, "cannot be negative");
  expect_refusal("", {pairs, tensor("1, 1", "3e38"), x2, pairs}, "differences overflow");
}

}  // namespace
}  // namespace kj::test

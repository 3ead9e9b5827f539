// mvn_log_prob's error bound from both sides, its validation, and what its solutions must handle.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "base/system/machine.hpp"
#include "support/kjudge.hpp"

namespace kj::test {
namespace {

// All but the benchmarks whose names start with a size.
const Words edge_cases{"--filter", "^[a-z]", "--random-cases", "0"};

Ran check(const std::string& solution, const Words& options, const std::string& variant = "") {
  Words arguments{"check", "mvn_log_prob", "--solution", solution, "--seed", "1"};
  arguments.insert(arguments.end(), options.begin(), options.end());
  return kjudge(arguments, {{"VARIANT", variant}});
}

Ran check_variant(const std::string& variant, const Words& options) {
  return check(source("tests/solutions/mvn_log_prob/variants.cpp"), options, variant);
}

Words random_cases(int count) { return {"--filter", "^random-", "--random-cases", many(count)}; }

// The variant fails every case that matches `filter`, and the same code without it passes them.
void expect_caught(const std::string& variant, const std::string& filter) {
  SCOPED_TRACE(variant);
  const Words options{"--suite", "full", "--filter", filter};
  const Ran honest = check_variant("sequential", options);
  ASSERT_TRUE(honest.all_pass()) << honest;
  const Ran mistaken = check_variant(variant, options);
  EXPECT_EQ(mistaken.status, 1);
  EXPECT_EQ(mistaken.count("wrong_answer"), honest.count("pass")) << mistaken;
}

TEST(MvnBound, AcceptsASequentialLoopAndAnExplicitInverse) {
  const Ran ran = check_variant("sequential", random_cases(2000));
  EXPECT_TRUE(ran.all_pass()) << ran;
  EXPECT_EQ(std::to_string(ran.count("pass")), many(2000));
  const Ran inverse =
      check_variant("explicit_inverse",
                    {"--filter", "^(random-|correlated|gaussian)", "--random-cases", many(200)});
  EXPECT_TRUE(inverse.all_pass()) << inverse;
}

TEST(MvnBound, AcceptsPyTorch) {
  SKIP_WITHOUT("torch");
  const Ran random = check("torch_eager", random_cases(2000));
  EXPECT_TRUE(random.all_pass()) << random;
  EXPECT_EQ(std::to_string(random.count("pass")), many(2000));
  const Ran edges = check("torch_eager", edge_cases);
  EXPECT_TRUE(edges.all_pass()) << edges;
}

// One test, so that the variants are compiled once.
TEST(MvnBound, RejectsEachMistake) {
  expect_caught("short_mantissa", "^(sparse|far|one-matrix)-.*-float32$");
  if (!is_sanitized) expect_caught("short_mantissa", "^64-n2048$");
  expect_caught("dropped_term", "^(one|big)-matrix-(scale_tril|covariance)-");
  expect_caught("first_determinant", "^(mixture|matrix-per-sample)-");
  expect_caught("determinant_as_product", "^(huge|tiny)-");
  expect_caught("whitened_apart", "^far-");
}

// Random cases are too small for some of the strategies.
TEST(MvnSolutions, CpuPassesTheEdgeCasesOnEveryVectorTarget) {
  for (const std::string& target : vector_targets()) {
    Words options = edge_cases;
    options.insert(options.end(), {"--vector-target", target, "--threads", "3"});
    const Ran ran = check("cpu", options);
    EXPECT_TRUE(ran.all_pass()) << ran;
  }
}

TEST(MvnSolutions, PerSampleIsRight) {
  const Ran ran = check("per_sample", {"--case", source("tests/cases/mvn_log_prob.jsonl")});
  EXPECT_TRUE(ran.all_pass()) << ran;
  const Ran random = check("per_sample", random_cases(100));
  EXPECT_TRUE(random.all_pass()) << random;
}

std::string tensor(const std::string& shape, const std::string& more = "",
                   const std::string& dtype = "float32") {
  return R"({"dtype": ")" + dtype + R"(", "shape": )" + shape + (more.empty() ? "" : ", ") + more +
         "}";
}

std::string case_file(const Words& inputs, const std::string& param = "scale_tril") {
  std::string text = R"({"problem": "mvn_log_prob", "name": "given", "attrs": {"param": ")" +
                     param + R"("}, "inputs": [)";
  for (const std::string& input : inputs) text.append(input).append(",");
  text.back() = ']';
  return write("case.json", text + "}");
}

TEST(MvnSolutions, PerSampleDeclinesAbsurdMemory) {
  const std::string file = case_file({tensor("[300, 512]"), tensor("[512]"), tensor("[512, 512]")});
  const Ran ran = check("per_sample", {"--case", file});
  EXPECT_EQ(ran.first("verdict"), "unsupported") << ran;
}

TEST(MvnSolutions, ADistanceThatOverflowsCountsAsInfinite) {
  const std::string file =
      case_file({tensor("[2, 1]", R"("values": [1e30, 1])"), tensor("[1]"), tensor("[1, 1]")});
  const Ran ran = check("cpu", {"--case", file});
  EXPECT_TRUE(ran.all_pass()) << ran;
}

void expect_refused(const std::string& file, const std::string& cause) {
  const Ran ran = check("cpu", {"--case", file});
  EXPECT_EQ(ran.status, 2) << ran;
  EXPECT_CONTAINS(ran.err, cause);
}

void expect_matrix_refused(const std::string& param, const std::string& values,
                           const std::string& cause) {
  expect_refused(
      case_file({tensor("[2]"), tensor("[2]"), tensor("[2, 2]", R"("values": )" + values)}, param),
      cause);
}

TEST(MvnValidation, NamesWhatIsWrongWithTheSignature) {
  const std::string vector = tensor("[2]");
  const std::string matrix = tensor("[2, 2]");
  expect_refused(case_file({vector, matrix}), "takes 3 inputs");
  expect_refused(case_file({vector, vector, matrix}, "variance"), "variance");
  expect_refused(case_file({tensor("[2]", "", "int32"), vector, matrix}), "dtype int32");
  expect_refused(case_file({vector, tensor("[2]", "", "float64"), matrix}),
                 "value is float32 but loc is float64");
  expect_refused(case_file({tensor("[]"), vector, matrix}), "value has shape [], too few");
  expect_refused(case_file({vector, vector, vector}), "matrix has shape [2], too few");
  expect_refused(case_file({vector, vector, tensor("[3, 2]")}), "not square");
  expect_refused(case_file({vector, tensor("[1]"), matrix}), "last dimension of loc has size 1");
  expect_refused(case_file({tensor("[0]"), tensor("[0]"), tensor("[0, 0]")}), "n is 0");
  expect_refused(case_file({tensor("[3, 2]"), vector, tensor("[4, 2, 2]")}),
                 "do not broadcast: value [3], loc [], matrix [4]");
  expect_refused(case_file({vector, vector, tensor("[2, 2]", R"("strides": [1, 1])")}), "overlap");
}

TEST(MvnValidation, NamesWhatIsWrongWithTheMatrix) {
  expect_matrix_refused("scale_tril", "[1, 0.5, 0, 1]", "not lower triangular: entry (0, 1)");
  expect_matrix_refused("scale_tril", "[1, 0, 0, -1]", "positive diagonal: entry (1, 1)");
  expect_matrix_refused("scale_tril", "[1, 0, 0, 1e-40]", "denormal");
  expect_matrix_refused("scale_tril", R"([1, 0, "nan", 1])", "not finite: entry (1, 0)");
  for (const char* param : {"covariance", "precision"}) {
    expect_matrix_refused(param, "[1, 0.5, 0.4, 1]", "not symmetric");
    expect_matrix_refused(param, "[1, 2, 2, 1]", "not positive definite");
    expect_matrix_refused(param, "[0, 0, 0, 1]", "not positive definite");
    expect_matrix_refused(param, "[1, 1, 1, 1.0000001]", "not positive definite to float32");
  }
}

TEST(MvnValidation, NamesTheBadMatrixOfABatch) {
  const std::string matrices = tensor("[2, 2, 2]", R"("values": [1, 0, 0, 1, 1, 2, 2, 1])");
  expect_refused(case_file({tensor("[2]"), tensor("[2]"), matrices}, "covariance"),
                 "at batch index [1] is not positive definite");
}

std::string cuda_case(int matrices, int samples, int n, const std::string& param,
                      const std::string& dtype, const std::string& fill) {
  const auto input = [&](const std::string& shape) {
    return fmt::format(R"({{"dtype": "{}", "shape": [{}], "fill": "{}"}})", dtype, shape, fill);
  };
  const std::string batch = fmt::format("{}, {}, {}", matrices, samples, n);
  return fmt::format(
      R"({{"problem": "mvn_log_prob", "name": "{}x{}-n{}-{}-{}", "attrs": {{"param": "{}"}}, )"
      R"("inputs": [{}, {}, {}]}})"
      "\n",
      matrices, samples, n, param, dtype, param, input(batch), input(batch),
      input(fmt::format("{0}, 1, {1}, {1}", matrices, n)));
}

// Both sides of each size at which a kernel, its bands or its tiles change. With one multiprocessor
// the blocks loop and samples go in groups; with many, they are spread out.
TEST(MvnCuda, IsRightWhereItsKernelsChange) {
  SKIP_WITHOUT("cuda-emulator");
  std::string lines;
  for (const char* param : {"scale_tril", "covariance", "precision"}) {
    for (const int n : {8, 9, 32, 33, 49, 64, 65, 161}) {
      lines += cuda_case(2, 8, n, param, "float32", "bell");
      lines += cuda_case(1, 9, n, param, "float64", "bell");
    }
    lines += cuda_case(3, 301, 17, param, "float32", "planted");
    lines += cuda_case(131, 1, 9, param, "float32", "planted");
  }
  for (const char* multiprocessors : {"1", "108"}) {
    const Ran ran = kjudge({"check", "--solution", "cuda", "--case", write("cases.jsonl", lines)},
                           {{"KJUDGE_EMULATED_SMS", multiprocessors}});
    EXPECT_TRUE(ran.all_pass()) << ran;
  }
}

TEST(MvnCuda, SolvesAnEventTooLongForSharedMemory) {
  SKIP_WITHOUT("cuda-emulator");
  if (is_sanitized) GTEST_SKIP() << "the plain build runs this";
  const std::string line = cuda_case(1, 2, 4097, "scale_tril", "float64", "bell");
  const Ran ran = check("cuda", {"--case", write("cases.jsonl", line)});
  EXPECT_TRUE(ran.all_pass()) << ran;
}

}  // namespace
}  // namespace kj::test

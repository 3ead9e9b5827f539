// What holds for every problem's CUDA solutions.
#include "base/system/files.hpp"
#include "engine/gpu/support.hpp"

namespace kj::test {
namespace {

Words problems() {
  Words names;
  for (const fs::path& file : files_in(built("lib/kjudge/problems"), ".so")) {
    if (fs::exists(built("lib/kjudge/solutions") / file.stem() / "cuda.cuda"))
      names.push_back(file.stem());
  }
  return names;
}

class ShippedCuda : public EmulatedWith<std::string> {
 protected:
  // Their kernels are built alike in both builds.
  void SetUp() override {
    if (is_sanitized) GTEST_SKIP() << "the plain build runs these";
    Emulated::SetUp();
  }

  static std::string case_file() { return source("tests/cases/" + GetParam() + ".jsonl"); }

  // Nothing may be declined, and only what is too large may be skipped.
  static void expect_right(const Ran& ran) {
    EXPECT_EQ(ran.status, 0) << ran;
    EXPECT_GT(ran.count("pass"), 4 * ran.count("skipped")) << ran;
    for (const Node& result : ran.results()) {
      if (result["verdict"].text() == "pass") continue;
      EXPECT_CONTAINS(result["cause"].text(), "too large to emulate") << result["case"].text();
    }
  }
};

// On the GPU, where there is one.
TEST_P(ShippedCuda, GivesPyTorchsAnswers) {
  const Ran ran =
      kjudge({"check", "--case", case_file(), "--solution", "cuda", "--solution", "cuda_baseline"});
  EXPECT_TRUE(ran.all_pass()) << ran;
  EXPECT_EQ(ran.results("cuda").size(), ran.results("cuda_baseline").size());
}

TEST_P(ShippedCuda, PassesTheEdgeAndRandomCases) {
  expect_right(kjudge({"check", GetParam(), "--device", "cuda-emulated", "--solution", "cuda",
                       "--solution", "cuda_baseline", "--filter", "^[a-z]", "--seed", "1"}));
}

TEST_P(ShippedCuda, TheGpuSuiteIsScaledDownAndRunsWhole) {
  const Ran ran = kjudge(
      {"run", GetParam(), "--suite", "gpu", "--device", "cuda-emulated", "--solution", "cuda"});
  EXPECT_TRUE(ran.all_pass()) << ran;
  const std::string last = ran.results().back()["case"].text();
  EXPECT_TRUE(last.starts_with("gpu-") && last.ends_with("-scaled")) << last;
}

TEST_P(ShippedCuda, IsCleanUnderTheSanitizers) {
  for (const char* sanitizer : {"address", "thread"}) {
    const Ran ran = check_emulated("cuda", case_file(), {}, {"--sanitize", sanitizer});
    EXPECT_TRUE(ran.all_pass()) << ran;
  }
}

TEST_P(ShippedCuda, ReportsWhatEachKernelTakes) {
  SKIP_UNLESS("nvcc", fs::exists(built("lib/kjudge/solutions/" + GetParam() + "/cuda.so")));
  const Ran ran = kjudge(
      {"check", GetParam(), "--solution", "cuda", "--filter", "^random-", "--random-cases", "1"});
  const std::vector<Node> kernels = ran.report["solutions/0/kernels"].items();
  ASSERT_FALSE(kernels.empty()) << ran;
  for (const Node& kernel : kernels) {
    EXPECT_GT(kernel["registers"].number(), 0) << kernel.text();
    EXPECT_EQ(kernel["local_bytes"].number(), 0) << kernel.text();
  }
}

INSTANTIATE_TEST_SUITE_P(Problem, ShippedCuda, testing::ValuesIn(problems()),
                         [](const auto& named) { return named.param; });
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(ShippedCuda);

struct Peer {
  std::string problem, name, filter;
};

class ShippedCudaPeer : public EmulatedWith<Peer> {};

// A peer may decline a case, but must not get one wrong.
TEST_P(ShippedCudaPeer, PassesTheCasesThatItTakes) {
  const auto& [problem, name, filter] = GetParam();
  // A toolkit that has nvcc has the libraries' headers too.
  const fs::path object = built("lib/kjudge/solutions/" + problem + "/emulated/" + name + ".so");
  SKIP_UNLESS("nvcc", fs::exists(object) && !fs::is_empty(object));
  const Ran ran = kjudge({"check", problem, "--device", "cuda-emulated", "--solution", name,
                          "--filter", filter, "--random-cases", "20", "--seed", "1"});
  EXPECT_GE(ran.count("pass"), 10) << ran;
  for (const Node& result : ran.results()) {
    if (result["verdict"].text() == "pass" || result["verdict"].text() == "unsupported") continue;
    EXPECT_CONTAINS(result["cause"].text(), "too large to emulate") << result["case"].text();
  }
}

// cdist's matrix product cancels in the cases left out, as PyTorch's does.
INSTANTIATE_TEST_SUITE_P(Problem, ShippedCudaPeer,
                         testing::Values(Peer{"argmin", "cub", "^[a-z]"},
                                         Peer{"cdist_backward", "cublas",
                                              "-m31?$|-p2-(tiny|huge)$|^no-"},
                                         Peer{"mvn_log_prob", "cublas", "^[a-z]"}),
                         [](const auto& named) { return named.param.problem; });

}  // namespace
}  // namespace kj::test

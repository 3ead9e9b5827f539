// What holds for every problem's CUDA solutions.
#include "base/system/files.hpp"
#include "base/system/pattern.hpp"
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
  // PyTorch's cases are too small to reach the kernels that work in tiles and parts.
  const std::string larger = source("tests/solutions/cuda/cases/" + GetParam() + ".jsonl");
  for (const char* sanitizer : {"address", "thread"}) {
    Words options{"--sanitize", sanitizer};
    if (fs::exists(larger)) options.insert(options.end(), {"--case", larger});
    const Ran ran = check_emulated("cuda", case_file(), {}, options);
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

struct MemoryBound {
  std::string problem;
  std::string benchmarks = ".";  ///< A pattern for those that memory bounds on a GPU.
};

class ShippedCudaTraffic : public EmulatedWith<MemoryBound> {};

TEST_P(ShippedCudaTraffic, IsWithinATenthOfTheLeast) {
  const auto& [problem, benchmarks] = GetParam();
  const Pattern pattern(benchmarks, problem);
  for (const char* suite : {"full", "gpu"}) {
    const Ran ran = kjudge({"check", problem, "--counters", "--suite", suite, "--device",
                            "cuda-emulated", "--solution", "cuda"});
    ASSERT_TRUE(ran.all_pass()) << ran;
    int checked = 0;
    for (const Node& result : ran.results()) {
      const std::string name = result["case"].text();
      if (!pattern.matches(name)) continue;
      const auto count = [&](const std::string& key) { return result["counters/" + key].number(); };
      EXPECT_LE(count("global_load_sectors") + count("global_store_sectors"),
                1.1 * (count("least_load_sectors") + count("least_store_sectors")))
          << name;
      EXPECT_EQ(count("copied_bytes") + count("library_calls"), 0) << name;
      ++checked;
    }
    EXPECT_GT(checked, 0) << suite;
  }
}

// cdist_backward's arithmetic takes longer than its reading from about 32 coordinates on.
INSTANTIATE_TEST_SUITE_P(Problem, ShippedCudaTraffic,
                         testing::Values(MemoryBound{"argmin"}, MemoryBound{"channels_last_gather"},
                                         MemoryBound{"channels_last_scatter"},
                                         MemoryBound{"mvn_log_prob"},
                                         MemoryBound{"cdist_backward", "x(3|4|8|16|32)-p"}),
                         [](const auto& named) { return named.param.problem; });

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

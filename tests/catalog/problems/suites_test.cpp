// Problems and solutions in the forms of other suites.
#include <gtest/gtest.h>

#include "support/kjudge.hpp"

namespace kj::test {
namespace {

class Suites : public testing::Test {
 protected:
  void SetUp() override { SKIP_WITHOUT("torch"); }

  // Each solution is a file's name and its text.
  static Ran check_all(const std::string& problem, const std::map<std::string, std::string>& files,
                       Words words = {"--max-bytes", "256K"}) {
    words.insert(words.begin(), {"check", source("tests/suites/" + problem)});
    for (const auto& [name, text] : files)
      words.insert(words.end(), {"--solution", write(name, text)});
    return kjudge(words);
  }

  static Words sandboxed() {
    Words words{"--max-bytes", "256K"};
    if (has_part("sandbox")) words.emplace_back("--sandbox");
    return words;
  }

  static std::string model_new(const std::string& result) {
    return "class ModelNew(Model):\n  def forward(self, x):\n    return " + result + "\n";
  }

  // On its last case.
  static std::string field(const Ran& ran, const std::string& solution, const std::string& path) {
    const std::vector<Node> results = ran.results(solution);
    return results.empty() ? "no result" : results.back()[path].text();
  }
};

TEST_F(Suites, KernelBenchSolutionsGetBothVerdictsAtScaledSizes) {
  const Ran ran = check_all(
      "3_Linear_ReLU.py",
      {{"right.py", "batch_size = 4099\n" +
                        model_new("self.linear(x.view(batch_size, features).clamp(min=0))")},
       {"no_relu.py", model_new("self.linear(x)")},
       {"zeros.py", model_new("0 * self.linear(x)")},
       {"one_size.py", model_new("self.linear(x.view(4099, -1).relu())")},
       {"one_size_wrong.py", model_new("self.linear(x.view(4099, -1).exp())")},
       {"other_form.py", "def solution(x): return x\n"}},
      sandboxed());
  EXPECT_EQ(ran.status, 1) << ran;
  EXPECT_EQ(field(ran, "right", "verdict"), "pass") << ran;
  EXPECT_EQ(field(ran, "right", "case"), "get_inputs-scaled");
  EXPECT_CONTAINS(field(ran, "right", "notes"), "batch_size from 4099 to 131");
  EXPECT_EQ(field(ran, "no_relu", "verdict"), "wrong_answer");
  EXPECT_CONTAINS(field(ran, "no_relu", "cause"), "on inputs from the fill 'normal'");
  EXPECT_EQ(field(ran, "no_relu", "suite_rule/passed"), "true");
  EXPECT_EQ(field(ran, "zeros", "verdict"), "wrong_answer");
  EXPECT_EQ(field(ran, "zeros", "suite_rule/passed"), "false");
  EXPECT_EQ(field(ran, "one_size", "verdict"), "unsupported");
  EXPECT_CONTAINS(field(ran, "one_size", "cause"), "batch_size is 4099, where it passes");
  EXPECT_EQ(field(ran, "one_size_wrong", "verdict"), "crash");
  EXPECT_CONTAINS(field(ran, "other_form", "cause"), "does not define `ModelNew`");
}

TEST_F(Suites, GpuModeTakesNestedDataAndABufferOrAFreshTensor) {
  const std::string start =
      "import utils\ndef custom_kernel(data):\n  x, more, out = data\n  return ";
  const Ran ran = check_all("gpu_mode/scale_add",
                            {{"fresh.py", start + "more['factor'] * x + more['y']"},
                             {"buffer.py", start + "out.copy_(3 * x).add_(more['y'])"},
                             {"coarse.py", start + "(3 * x + more['y']).half().float()"}},
                            sandboxed());
  EXPECT_EQ(ran.count("pass", "fresh"), 2) << ran;
  EXPECT_EQ(ran.count("pass", "buffer"), 2) << ran;
  EXPECT_EQ(field(ran, "coarse", "verdict"), "wrong_answer");
  EXPECT_EQ(field(ran, "coarse", "suite_rule/passed"), "true");
}

TEST_F(Suites, LeetGpuSolutionsWriteToTheirArguments) {
  const std::string start = "def solve(x, sums, rows, columns):\n  sums += ";
  const Ran ran = check_all("leetgpu/easy/row_sums",
                            {{"right.py", start + "x.view(rows, columns).sum(1)"},
                             {"short.py", start + "x[:, :32].sum(1)"}},
                            sandboxed());
  EXPECT_EQ(ran.count("pass", "right"), 4) << ran;
  EXPECT_EQ(ran.count("pass", "short"), 2) << ran;
  EXPECT_EQ(ran.count("wrong_answer", "short"), 2) << ran;
}

TEST_F(Suites, SizesThatAreMultiplesOfEachOtherScaleTogetherAndKeysMayBeUnsigned) {
  const std::string start = "import torch\ndef solve(pairs, least, count):\n  least.copy_(pairs";
  const Ran ran = check_all(
      "leetgpu/easy/least_of_pairs",
      {{"right.py", start + ".long().view(count, 2).amin(1))"},
       {"signed.py", start + ".view(torch.int32).view(count, 2).amin(1).view(torch.uint32))"}});
  EXPECT_EQ(ran.count("pass", "right"), 2) << ran;
  EXPECT_CONTAINS(field(ran, "right", "notes"), "from 1000000 to ");
  EXPECT_EQ(ran.count("wrong_answer", "signed"), 2) << ran;
  EXPECT_CONTAINS(ran.out, "4000000000");
}

TEST_F(Suites, LeetGpuCudaRunsOnTheEmulatorAtSizesThatItChooses) {
  SKIP_WITHOUT("cuda-emulator");
  const Ran ran = check_all("leetgpu/easy/row_sums", {{"sums.cu", R"(#include "solve.h"
__global__ void add(const float* x, float* sums, int columns) {
  float sum = 0;
  for (int i = threadIdx.x; i < columns; i += 8) sum += x[blockIdx.x * columns + i];
  atomicAdd(sums + blockIdx.x, sum);
}
void solve(const float* x, float* sums, int rows, int columns) { add<<<rows, 8>>>(x, sums, columns); }
)"}},
                            {"--device", "cuda-emulated"});
  EXPECT_TRUE(ran.all_pass()) << ran;
  EXPECT_EQ(field(ran, "sums", "case"), "performance-scaled");
  EXPECT_EQ(field(ran, "sums", "device"), "cuda-emulated");
}

TEST_F(Suites, AreScaledToTheWorkThatIsAskedFor) {
  const Ran ran = check_all("3_Linear_ReLU.py", {{"right.py", model_new("self.linear(x.relu())")}},
                            {"--max-work", "300000"});
  EXPECT_TRUE(ran.all_pass()) << ran;
  EXPECT_CONTAINS(field(ran, "right", "notes"), "batch_size from 4099 to ");
}

TEST_F(Suites, AKernelThatIsOnlySlowToEmulateIsNotSaidToHang) {
  SKIP_WITHOUT("cuda-emulator");
  const auto waiting = [](const std::string& seconds) {
    return "import time\nclass ModelNew(Model):\n  def forward(self, x):\n    time.sleep(" +
           seconds + ")\n    return super().forward(x.cuda())\n";
  };
  const Ran ran =
      check_all("3_Linear_ReLU.py",
                {{"slow.py", waiting("60 * (x.numel() > 5000)")}, {"hung.py", waiting("60")}},
                {"--timeout", "1.5", "--compile-timeout", "2.5"});
  EXPECT_EQ(field(ran, "slow", "verdict"), "skipped") << ran;
  EXPECT_EQ(field(ran, "hung", "verdict"), "timeout") << ran;
}

TEST_F(Suites, SolExecBenchTakesASolutionsJsonAndTimesIt) {
  const auto json = [](const std::string& path, const std::string& body) {
    return R"({"spec": {"entry_point": ")" + path + R"(::go"}, "sources": [{"path": ")" + path +
           R"(", "content": "def go(x, scale, y):\n  )" + body + R"("}]})";
  };
  const std::string right = "y.copy_(scale * x[:, :32] * x[:, 32:].sigmoid())";
  const Ran ran = kjudge({"run", source("tests/suites/sol_execbench/gate"), "--workers", "2",
                          "--rounds", "2", "--solution", write("right.json", json("a.py", right)),
                          "--solution", write("row.json", json("a.py", right + "[-1] = 0")),
                          "--solution", write("astray.json", json("../a.py", right))});
  EXPECT_GT(std::atof(field(ran, "right", "speedup/ratio").c_str()), 0) << ran;
  EXPECT_EQ(field(ran, "row", "verdict"), "wrong_answer");
  EXPECT_EQ(field(ran, "row", "suite_rule/passed"), "true") << "it asks for 99% of the elements";
  EXPECT_CONTAINS(field(ran, "astray", "cause"), "paths must be relative");
}

TEST_F(Suites, APathThatIsNoProblemOrABrokenOneIsBadInput) {
  const Ran none = kjudge({"check", write("notes.py", "x = 1\n")});
  EXPECT_EQ(none.status, 2);
  EXPECT_CONTAINS(none.err, "nor a folder with");
  EXPECT_CONTAINS(kjudge({"check", "nodes.py"}).err, "did you mean 'notes.py'?");
  const Ran broken =
      kjudge({"check", write("1 odd.py", "class Model: pass\ndef get_inputs():\n  return [y]\n")});
  EXPECT_EQ(broken.status, 2);
  EXPECT_CONTAINS(broken.err, "1 odd.py:3: NameError");
}

TEST_F(Suites, ABadWorkloadIsNamed) {
  const std::string folder = source("tests/suites/sol_execbench/gate/");
  write("gate/definition.json", read(folder + "definition.json"));
  const auto checked_with = [&](const std::string& line) {
    write("gate/workload.jsonl", "\xef\xbb\xbf" + read(folder + "workload.jsonl") + "\r\n" + line);
    return kjudge({"check", "./gate"});
  };
  EXPECT_CONTAINS(checked_with("{,}").err, "line 3 of workload.jsonl is not JSON");
  EXPECT_CONTAINS(checked_with(R"({"axes": {"M": "7"}, "inputs": {}})").err,
                  "the axis M must be a whole number");
  EXPECT_CONTAINS(checked_with(R"({"axes": {"M": 7}})").err,
                  R"(line 3 of workload.jsonl has no "inputs" among the keys ["axes"])");
}

}  // namespace
}  // namespace kj::test

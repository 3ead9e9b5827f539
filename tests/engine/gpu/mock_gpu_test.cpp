// What kjudge makes of GPU machines of different kinds.
#include "engine/gpu/mock_gpu.hpp"

namespace kj::test {
namespace {

TEST_F(MockGpu, ASolutionSeesOnlyTheChosenGpu) {
  const std::string teller = write("teller.c", R"(#include <kjudge/solution.h>
#include <stdio.h>
#include <stdlib.h>
int kj_device(void) { return kDLCUDA; }
int kj_run(const kj_call* call) {
  sprintf(call->message, "%s %d", getenv("CUDA_VISIBLE_DEVICES"), call->inputs[0].device.device_type);
  return KJ_UNSUPPORTED;
})");
  const auto seen = [&](const std::string& device, const std::string& visible) {
    return mock("",
                {"check", "--solution", teller, "--case", argmin_case("[4]"), "--device", device},
                {{"CUDA_VISIBLE_DEVICES", visible}})
        .first("cause");
  };
  EXPECT_EQ(seen("cuda", ""), "0 2");
  EXPECT_EQ(seen("cuda:1", ""), "1 2");
  EXPECT_EQ(seen("cuda:1", "5,3"), "3 2");
  EXPECT_EQ(mock("", {"check", "argmin", "--device", "cuda:2"}).status, 3);

  if (!has_part("numpy")) return;
  write("suite/twice.py", "import numpy\nCASES = [[(4,)]]\ndef reference(x): return 2 * x\n");
  for (const std::string name : {"a", "b"}) write("runs/twice/" + name + ".c", read(teller));
  const Ran spread = mock("",
                          {"eval", "suite", "runs", "--no-timing", "--no-sandbox", "--state",
                           "state", "--filter", "^4$"},
                          {{"CUDA_VISIBLE_DEVICES", "5,3"}});
  EXPECT_CONTAINS(spread.err, "a  unsupported  4: 5 2");
  EXPECT_CONTAINS(spread.err, "b  unsupported  4: 3 2");
}

TEST_F(MockGpu, FetchesWhatAPythonSolutionReturns) {
  SKIP_WITHOUT("python");
  for (const auto& [how, outcome] : Environment{{"own", "pass: "},
                                                {"input", "violation: output 0 is a view"},
                                                {"cpu", "not a tensor on a GPU"},
                                                {"cuda:1", "is on cuda:1, not cuda:0"}}) {
    const Ran ran = mock("",
                         {"check", "--solution", source("tests/engine/gpu/mock/returns.py"),
                          "--case", argmin_case("[100]"), "--threads", "1"},
                         {{"RETURNS", how}});
    EXPECT_CONTAINS(ran.first("verdict") + ": " + ran.first("cause"), outcome) << ran;
  }
}

// The real nvcc, whose output can be built here but not run.
TEST_F(MockGpu, NvccBuildsASubmissionAndItsKernelsAreReported) {
  const Ran ran = mock("",
                       {"check", "--solution", source("tests/solutions/cuda/planted_bugs.cu"),
                        "--case", argmin_case("[4]", R"("dim": 0)")},
                       {{"CUDACXX", ""}, {"KJUDGE_CACHE", scratch() / "it's a cache (old)"}});
  const Node kernel = ran.report["solutions/0/kernels/0"];
  ASSERT_TRUE(kernel.exists()) << ran;
  EXPECT_CONTAINS(kernel["name"].text(), "argmin_rows(float*, int");
  EXPECT_EQ(kernel["architecture"].text(), "sm_80");
  EXPECT_EQ(kernel["shared_bytes"].number(), 32);
  EXPECT_GT(kernel["registers"].number(), 8);
  EXPECT_CONTAINS(ran.report["solutions/0/compiler"].text(), "nvcc release");
  // The worker has loaded it and its libraries.
  EXPECT_NE(ran.first("verdict"), "compile_error") << ran;
}

TEST_F(MockGpu, OnHopperNvccTakesItsOwnInstructionsAndTheDriver) {
  const std::string mine = write("hopper.cu", R"(#include <cuda.h>
#include <kjudge/solution.h>
__global__ void fence() {
#if !defined(PLAIN)
  asm volatile("wgmma.fence.sync.aligned;");
#endif
}
int kj_run(const kj_call*) {
  int version = 0;
  fence<<<1, 128>>>();
  return cuDriverGetVersion(&version);
})");
  const auto built_for = [&](Words more) {
    more.insert(more.begin(), {"check", "--solution", mine, "--case", argmin_case("[4]")});
    const Ran ran = mock("hopper", more, {{"CUDACXX", ""}});
    return ran.report["solutions/0/kernels/0/architecture"].text() +
           (ran.first("verdict") == "compile_error" ? ran.out : "");
  };
  EXPECT_EQ(built_for({"--libs", "-lcuda -lcublas"}), "sm_90a");
  EXPECT_EQ(built_for({"--flags", "-DPLAIN -arch=sm_89"}), "sm_89");
}

TEST_F(MockGpu, AGpuThatCannotBeUsedFailsARunThatRequiresOne) {
  for (const auto& [machine, why] :
       Environment{{"mismatched", "driver mismatch"},
                   {"crashing", "asking the driver was killed by SIGABRT"},
                   {"prohibited", "the compute mode is 'prohibited'"},
                   {"busy", "nothing was timed on a GPU (cuda: the device cannot be used"},
                   {"no_jit", "loading the worker's kernels"}}) {
    const Ran ran =
        mock(machine, {"run", "--solution", "baseline", "--solution", "cuda", "--case",
                       argmin_case("[4]"), "--require", "cuda", "--workers", "2", "--rounds", "1"});
    EXPECT_EQ(ran.status, 3) << ran;
    EXPECT_CONTAINS(ran.err, why);
  }
}

TEST_F(MockGpu, ARunThatRequiresTheGpuMustTimeOnIt) {
  const auto status = [](const char* command, const char* device) {
    return mock("", {command, "argmin", "--solution", "cuda", "--filter", "^first-tie-wins$",
                     "--device", device, "--require", "cuda"})
        .status;
  };
  EXPECT_EQ(status("check", "cuda"), 0);
  EXPECT_EQ(status("run", "cuda"), 3) << "that case is not a timed one";
  EXPECT_EQ(status("check", "cuda-emulated"), 3);
}

TEST_F(MockGpu, InExclusiveModeSolutionsTakeTurns) {
  const Ran ran =
      mock("exclusive one",
           {"run", "argmin", "--solution", "cuda", "--solution", "cuda_baseline", "--solution",
            "cpu", "--filter", "^(small.*|first-tie-wins)$", "--workers", "2", "--rounds", "2"});
  ASSERT_TRUE(ran.all_pass()) << ran;
  ASSERT_EQ(ran.results().size(), 6U);
  EXPECT_EQ(ran.results()[1]["solution"].text(), "cuda_baseline") << "results come case by case";
  const Node timed = ran.results("cuda").back();
  EXPECT_EQ(timed["speedup/over"].text(), "cuda_baseline") << ran;
  EXPECT_TRUE(timed["roofline"].exists());
  EXPECT_CONTAINS(timed["notes"].text(), "exclusive mode");
}

TEST_F(MockGpu, InExclusiveModeRanksTakeTurnsToo) {
  const Ran ran = mock("exclusive one", {"check", "distributed_irfft2", "--solution", "cuda",
                                         "--solution", "cuda_baseline", "--filter", "^norm-"});
  EXPECT_TRUE(ran.all_pass()) << ran;
}

TEST_F(MockGpu, ByDefaultThereIsARankForEachGpu) {
  SKIP_WITHOUT("mpi");
  const auto ranks = [](const std::string& machine, Words more = {}) {
    more.insert(more.begin(), {"check", "distributed_irfft2", "--filter", "^norm-forward$"});
    const Ran ran = mock(machine, more);
    const Node result = ran.results("cuda").at(0);
    EXPECT_EQ(result["verdict"].text(), "pass") << ran;
    for (const Node& on_cpu : ran.results("cpu")) EXPECT_EQ(on_cpu["ranks"].number(), 2);
    return result["ranks"].number();
  };
  EXPECT_EQ(ranks("one"), 1);
  EXPECT_EQ(ranks("three", {"--solution", "cuda"}), 3);
  EXPECT_EQ(ranks("three", {"--solution", "cuda", "--device", "cuda:2"}), 1);
}

TEST_F(MockGpu, UnderAnOlderDriverShippedSolutionsAreCompiledThere) {
  const Words check{"check", "--solution", "cuda_baseline", "--case", argmin_case("[4]")};
  const Ran ran = mock("older", check);
  ASSERT_TRUE(ran.all_pass()) << ran;
  EXPECT_CONTAINS(ran.report["solutions/0/compiler"].text(), "mock");
  EXPECT_EQ(ran.report["machine/gpus/0/runtime"].text() + ".0",
            ran.report["machine/gpus/0/driver"].text());
  const Ran without =
      mock("older", check, {{"CUDACXX", "no-nvcc"}, {"CUDA_HOME", built("tests/mock/toolkit")}});
  EXPECT_EQ(without.first("verdict"), "skipped");
  EXPECT_CONTAINS(without.first("cause"), "and the driver has");
  EXPECT_CONTAINS(without.first("cause"), "there is no compiler 'no-nvcc'");
}

// The real toolkit's runtime would not work with this driver.
TEST_F(MockGpu, PythonGetsTheRuntimeOfItsOwnPackages) {
  SKIP_WITHOUT("python");
  fs::create_directories(scratch() / "packages/nvidia");
  fs::create_directory_symlink(built("tests/mock/toolkit"), scratch() / "packages/nvidia/cu13");
  const std::string teller = write("teller.py", R"(import torch
DEVICE = "cuda"
def solution(x):
    raise NotImplementedError([line.split()[-1] for line in open("/proc/self/maps") if "/libcudart" in line])
)");
  const auto runtimes = [&](const std::string& path) {
    return mock("", {"check", "--solution", teller, "--case", argmin_case("[4]"), "--threads", "1"},
                {{"CUDACXX", ""}, {"PYTHONPATH", source("tests/engine/gpu/mock") + path}})
        .first("cause");
  };
  EXPECT_EQ(runtimes(":" + (scratch() / "packages").string()), "[]");
  EXPECT_CONTAINS(runtimes(""), "libcudart.so");
}

TEST_F(MockGpu, TheSandboxAdmitsTheDriverWhereverItIs) {
  SKIP_WITHOUT("sandbox");
  const Ran ran =
      mock("", {"run", "--sandbox", "--solution", "cuda", "--case", argmin_case("[100]"),
                "--workers", "2", "--rounds", "1", "--require", "cuda"});
  EXPECT_TRUE(ran.all_pass()) << ran;
}

TEST_F(MockGpu, TheGpuSuiteRunsWhole) {
  const Ran ran =
      mock("one", {"run", "--device", "cuda", "--suite", "gpu", "--require", "cuda", "--max-bytes",
                   "16K", "--filter", "^(gpu-|random-[0-4]$)", "--solution", "cuda"});
  ASSERT_TRUE(ran.all_pass()) << ran;
  std::map<std::string, int> timed;
  for (const Node& result : ran.results())
    timed[result["problem"].text()] += result["speedup"].exists() ? 1 : 0;
  EXPECT_EQ(timed.size(), 6U);
  for (const auto& [problem, count] : timed) EXPECT_EQ(count, 2) << problem;
}

TEST_F(MockGpu, ANameThatNvccsShellWouldExpandIsRefused) {
  const Ran ran =
      mock("", {"check", "--solution", write("$HOME.cu", ""), "--case", argmin_case("[4]")});
  EXPECT_EQ(ran.first("verdict"), "compile_error") << ran;
  EXPECT_CONTAINS(ran.first("cause"), "nvcc cannot take a path with $");
}

}  // namespace
}  // namespace kj::test

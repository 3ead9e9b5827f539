// The device path's own checks, which are all that a GPU has, and the options that choose it.
#include "engine/gpu/support.hpp"
#include "model/types/kinds.hpp"

namespace kj::test {
namespace {

Ran misbehave(const std::string& how, const std::string& shape = "[100]") {
  return check_emulated(misconduct(), argmin_case(shape), {{"MISCONDUCT", how}});
}

TEST_F(Emulated, AChangedInputOrCanaryIsAViolation) {
  EXPECT_TRUE(misbehave("none").all_pass());
  for (const auto& [how, cause] : Environment{{"change_input", "read-only input, at byte "},
                                              {"past_output", "past the end of output 0"},
                                              {"before_input", "before the start of input 0"}}) {
    const Ran ran = misbehave(how);
    EXPECT_EQ(ran.first("verdict"), "violation") << ran;
    EXPECT_CONTAINS(ran.first("cause"), cause);
  }
}

TEST_F(Emulated, AFailedLaunchIsACrashEvenIfTheAnswerIsRight) {
  const Ran ran = misbehave("unchecked_launch");
  EXPECT_EQ(ran.first("verdict"), "crash") << ran;
  EXPECT_CONTAINS(ran.first("cause"), "misconduct.cu:");
  EXPECT_CONTAINS(ran.first("cause"), "left a CUDA error unchecked");
}

TEST_F(Emulated, ALargeCaseGetsMoreTimeAndIsNeverSaidToHang) {
  const auto verdict = [](const std::string& shape) {
    return check_emulated(misconduct(), argmin_case(shape), {{"MISCONDUCT", "stall"}},
                          {"--timeout", "0.5", "--no-shrink"})
        .first("verdict");
  };
  EXPECT_EQ(verdict("[100]"), "timeout");
  EXPECT_EQ(verdict("[5000000]"), "skipped");
  EXPECT_EQ(verdict("[17000000]"), "unsupported") << "it was waited for";
}

// Copying 200 MB keeps the worker running for a tenth of a second.
TEST_F(Emulated, ASolutionsThreadsDoNotRunWhileTensorsAreCopied) {
  const Ran held = misbehave("thread", "[50000000]");
  ASSERT_EQ(held.first("verdict"), "unsupported") << held;
  EXPECT_LT(std::stod(held.first("cause")), 0.03) << "seconds of CPU time";
  const Ran loose = misbehave("unstoppable_thread", "[50000000]");
  EXPECT_EQ(loose.first("verdict"), "violation") << loose;
}

TEST_F(Emulated, AThreadThatIsHeldWithALockDoesNotHangTheWorker) {
  const Ran ran = misbehave("lock", "[2000000]");
  EXPECT_TRUE(ran.all_pass()) << ran;
}

TEST_F(Emulated, ATensorIsAlignedTo256BytesUnlessItsCaseSaysOtherwise) {
  for (const char* shape : {"[101]", "[2000003]"})
    EXPECT_EQ(misbehave("tell_alignment", shape).first("cause"), "0") << shape;
  EXPECT_EQ(misbehave("tell_alignment", R"([101], "offset": 35)").first("cause"), "140");
}

TEST_F(Emulated, GatherAndScatterSpreadTheirTensorsOverDevices) {
  const std::string one = R"({"dtype": "float32", "shape": [3]})";
  const auto devices = [](const std::string& text, Environment environment = {}) {
    environment["MISCONDUCT"] = "tell_devices";
    return check_emulated(misconduct(), write("case.json", text), environment).first("cause");
  };
  const std::string gather =
      R"({"problem": "channels_last_gather", "inputs": [)" + one + "," + one + "," + one + "]}";
  EXPECT_EQ(devices(gather), "devices 0 1 0 0");
  EXPECT_EQ(devices(gather, {{"KJUDGE_EMULATED_DEVICES", "3"}}), "devices 0 1 2 0");
  EXPECT_EQ(devices(R"({"problem": "channels_last_scatter", "attrs": {"chunks": 3}, "inputs": [)" +
                    one + "]}"),
            "devices 0 0 1 0");
  EXPECT_EQ(devices(R"({"problem": "argmin", "inputs": [)" + one + "]}"), "devices 0 0");
}

TEST_F(Emulated, RanksTakeTheDevicesInTurn) {
  SKIP_WITHOUT("mpi");
  const std::string file = write(
      "case.json",
      R"({"problem": "distributed_irfft2", "inputs": [{"dtype": "complex64", "shape": [6, 4]}]})");
  for (const auto& [ranks, devices] : Environment{{"2", "devices 1 1"}, {"3", "devices 0 0"}}) {
    const Ran ran =
        check_emulated(misconduct(), file, {{"MISCONDUCT", "tell_devices"}}, {"--ranks", ranks});
    EXPECT_CONTAINS(ran.first("cause"), devices) << "on the last rank: " << ran;
  }
}

TEST_F(Emulated, WhatCannotBeEmulatedIsSkippedWithItsLine) {
  for (const auto& [text, cause] : Environment{
           {"\n__global__ void __cluster_dims__(2) f() {}", "mine.cu:2: a thread block cluster"},
           {"#include <cutlass/not_installed.h>", "mine.cu:1: CUTLASS"}}) {
    const Ran ran = check_emulated(write("mine.cu", text), argmin_case("[4]"));
    EXPECT_EQ(ran.status, 3) << ran;
    EXPECT_EQ(ran.first("verdict"), "skipped");
    EXPECT_CONTAINS(ran.first("cause"), cause);
  }
}

TEST_F(Emulated, AnEditedHeaderIsCompiledAgain) {
  const std::string mine = write("a folder/mine.cu", R"(#include <kjudge/solution.h>
#include "status.cuh"
int kj_run(const kj_call*) { return STATUS; })");
  for (const auto& [status, verdict] : Environment{
           {"KJ_UNSUPPORTED", "unsupported"}, {"KJ_ERROR", "crash"}, {"?", "compile_error"}}) {
    write("a folder/status.cuh", "#define STATUS " + status);
    EXPECT_EQ(check_emulated(mine, argmin_case("[4]")).first("verdict"), verdict);
  }
}

TEST_F(Emulated, IsNeverTimed) {
  const Ran ran = kjudge({"run", "--device", "cuda-emulated", "--solution", misconduct(), "--case",
                          argmin_case("[100]")});
  EXPECT_TRUE(ran.all_pass()) << ran;
  EXPECT_FALSE(ran.results()[0]["time"].exists());
  EXPECT_FALSE(ran.results()[0]["roofline"].exists());
  const Ran unasked = kjudge({"run", "--solution", misconduct(), "--case", argmin_case("[100]")},
                             {{"CUDA_VISIBLE_DEVICES", "-1"}});
  EXPECT_EQ(unasked.status, 3) << "a time was wanted";
  EXPECT_CONTAINS(unasked.out, "emulated CUDA is never timed");
}

TEST_F(Emulated, ABenchmarkIsTooLargeToEmulate) {
  const Ran ran = kjudge({"check", "argmin", "--device", "cuda-emulated", "--solution",
                          misconduct(), "--filter", "^[0-9]"});
  EXPECT_GT(ran.count("skipped"), 0) << ran;
  EXPECT_CONTAINS(ran.out, "too large to emulate");
}

TEST_F(Emulated, DeviceChoosesAmongSolutions) {
  for (const auto& [device, name] :
       Environment{{"cpu", "baseline"}, {"cuda-emulated", "misconduct"}}) {
    const Ran ran = kjudge({"check", "--device", device, "--solution", "baseline", "--solution",
                            misconduct(), "--case", argmin_case("[100]")});
    ASSERT_EQ(ran.results().size(), 2U) << ran;
    EXPECT_EQ(ran.status, 0);
    EXPECT_EQ(ran.count("pass", name), 1);
    EXPECT_EQ(ran.count("skipped"), 1);
    EXPECT_CONTAINS(ran.out, "Not covered: " + ran.first("solution") + ": --device leaves it out");
  }
}

TEST(Device, ShippedCudaIsNotCompiledForARunOnTheCpu) {
  const Ran ran = shell("kjudge check argmin --device cpu --filter first-tie-wins 2>&1");
  EXPECT_EQ(ran.status, 0) << ran;
  EXPECT_EQ(ran.out.find("Compiling"), std::string::npos) << ran;
}

TEST(Device, BadChoicesAreRefused) {
  for (const char* device : {"gpu", "cuda:", "cuda:x", "cuda:-1", "cuda:0x"})
    EXPECT_EQ(kjudge({"check", "argmin", "--device", device}).status, 2) << device;
  EXPECT_EQ(kjudge({"check", "argmin", "--device", "cpu", "--sanitize", "thread"}).status, 2);
  EXPECT_EQ(kjudge({"check", "argmin", "--sanitize", "memory"}).status, 2);
  EXPECT_EQ(kjudge({"check", "argmin", "--device", "cuda:999"}).status, 3);
}

TEST(Device, WithoutTheToolkitCudaIsSkippedAndTheRestRuns) {
  if (has_part("cuda-emulator")) GTEST_SKIP() << "for a build with KJUDGE_CUDA=OFF";
  const Ran ran = kjudge(
      {"check", "--case", argmin_case("[4]"), "--solution", misconduct(), "--solution", "baseline"},
      {{"CUDA_VISIBLE_DEVICES", "-1"}});
  EXPECT_EQ(ran.status, 0) << ran;
  EXPECT_EQ(ran.first("verdict"), "skipped");
  EXPECT_NE(ran.first("cause"), "");
  EXPECT_EQ(ran.count("pass", "baseline"), 1);
}

TEST(Device, WithoutAGpuWhatNeedsOneIsSkipped) {
  const Environment no_gpu{{"CUDA_VISIBLE_DEVICES", "-1"}};
  EXPECT_EQ(kjudge({"check", "argmin", "--require", "cuda"}, no_gpu).status, 3);
  const std::string native = write("native.c", R"(#include <kjudge/solution.h>
int kj_device(void) { return kDLCUDA; }
int kj_run(const kj_call* call) { return KJ_OK; })");
  const Ran ran = kjudge(
      {"check", "--case", argmin_case("[4]"), "--solution", native, "--solution", "baseline"},
      no_gpu);
  EXPECT_EQ(ran.status, 0) << ran;
  EXPECT_EQ(ran.first("verdict"), "skipped");
  EXPECT_EQ(ran.first("device"), "cuda");
}

}  // namespace
}  // namespace kj::test

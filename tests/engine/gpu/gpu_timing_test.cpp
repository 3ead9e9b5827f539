// How samples are taken on a GPU.
#include "engine/gpu/mock_gpu.hpp"
#include "support/schema.hpp"

namespace kj::test {
namespace {

double number(const Ran& ran, const std::string& path) {
  return ran.results().at(0)[path].number();
}

// On a busy machine the judge can wake so late that it takes its own time for the events'.
template <class Run>
Ran undisturbed(const Run& run) {
  Ran ran = run();
  for (int tries = 1; tries < 20 && ran.first("time/clock") == "judge-less-allowance"; ++tries)
    ran = run();
  return ran;
}

TEST_F(MockGpu, TimesByEventsAgainstItsOwnCeilings) {
  const Ran ran = undisturbed(
      [] { return time_on("", "dawdle", "[100000]", {"--cache", "warm", "--require", "cuda"}); });
  ASSERT_TRUE(ran.all_pass()) << ran;
  EXPECT_EQ(ran.first("device"), "cuda");
  EXPECT_EQ(ran.first("time/clock"), "cuda-events");
  EXPECT_GT(number(ran, "time/median_s"), 0.0196)
      << "each call sleeps for 20 ms, and is held for 0.3";
  EXPECT_CONTAINS(ran.first("notes"), "outlasted the hold");
  EXPECT_GT(number(ran, "roofline/floor_s"), 0);
  EXPECT_EQ(ran.first("time/gpu/sm_mhz"), "[1900,1900,1900,1900,1900,1900]");
  EXPECT_EQ(number(ran, "time/gpu/throttled_samples"), 0) << "a power cap alone is no throttling";
  EXPECT_EQ(ran.report["machine/gpus/1/name"].text(), "Mock B");
  EXPECT_NEAR(ran.report["machine/gpus/0/stated_bytes_per_s"].number(), 3.352e12, 1e9);
  ASSERT_EQ(ran.report["machine/ceilings"].items().size(), 1U);
  EXPECT_EQ(ran.report["machine/ceilings/0/device"].text(), "cuda");
  EXPECT_EQ(schema_errors(ran.report), "");
  const std::string written = read(scratch() / ".report.json");
  EXPECT_EQ(kjudge({"report", write("copy.json", written), "-f", "json"}).out, written);
}

// With no roofline, only the solution's own samples are in the log.
TEST_F(MockGpu, TheHostsTimeInTheHoldIsReportedApart) {
  const Ran ran = undisturbed([] { return time_on("no_probe", "dawdle", "[100]"); });
  ASSERT_TRUE(ran.all_pass()) << ran;
  EXPECT_GT(logged("hold by 2048 threads"), 0) << "all that the one multiprocessor takes";
  EXPECT_EQ(logged("released"), logged("hold by"));
  EXPECT_GT(number(ran, "time/gpu/host_s"), 0.02);
  const double least_s =
      std::ranges::min(ran.results()[0]["time/samples_s"].items(), {}, &Node::number).number();
  EXPECT_GT(number(ran, "time/gpu/host_s") - least_s, 100e-6) << ran;
  EXPECT_CONTAINS(ran.out, "host time");
}

TEST_F(MockGpu, WorkForLaterCallsIsRejected) {
  const Words long_batches{"--sample", "0.1"};
  const Ran written = time_on("no_probe", "write_ahead", "[100]", long_batches);
  EXPECT_EQ(written.first("verdict"), "violation") << written;
  EXPECT_CONTAINS(written.first("cause"), "the outputs of a later call");
  EXPECT_EQ(time_on("no_probe", "read_ahead", "[100]", long_batches).first("verdict"),
            "wrong_answer");
}

TEST_F(MockGpu, WorkThatGetsPastTheHoldBringsTheHoldIntoTheTime) {
  const Ran ran = time_on("no_probe copy_engine", "dawdle", "[100]");
  ASSERT_TRUE(ran.all_pass()) << ran;
  EXPECT_GE(number(ran, "time/median_s"), number(ran, "time/gpu/host_s"));
}

TEST_F(MockGpu, ASolutionThatSynchronisesWaitsOnlyForTheLimit) {
  const Ran ran = time_on("no_probe", "wait", "[100]");
  ASSERT_TRUE(ran.all_pass()) << ran;
  EXPECT_GT(logged("waited out"), 0);
  EXPECT_EQ(number(ran, "time/gpu/unheld_samples"), 6);
}

TEST_F(MockGpu, WithoutARooflineThereIsStillATime) {
  const Ran ran = time_on("no_probe", "none", "[100]", {"--require", "cuda"});
  ASSERT_TRUE(ran.all_pass()) << ran;
  EXPECT_GT(number(ran, "time/median_s"), 0);
  EXPECT_FALSE(ran.results()[0]["roofline"].exists());
  EXPECT_CONTAINS(ran.first("notes"), "the roofline could not be measured");
}

TEST_F(MockGpu, ATimeThatTheJudgeReplacedSaysSo) {
  const Ran ran = time_on("no_probe slow_events", "dawdle", "[100]");
  ASSERT_TRUE(ran.all_pass()) << ran;
  EXPECT_EQ(ran.first("time/clock"), "judge-less-allowance");
  EXPECT_GT(number(ran, "time/median_s"), 0.016);
  EXPECT_CONTAINS(ran.out, "so the time is the judge's");
}

TEST_F(MockGpu, BatchesAreSizedByTheDevice) {
  const auto calls = [](const std::string& machine, const std::string& shape, const char* cache) {
    return number(
        time_on("no_probe " + machine, "none", shape, {"--sample", "10", "--cache", cache}),
        "time/calls_per_sample");
  };
  EXPECT_EQ(calls("", "[10]", "cold"), 64);
  EXPECT_EQ(calls("small", "[32000]", "cold"), 8) << "half of 2 MiB";
  EXPECT_EQ(calls("", "[1000]", "warm"), 4) << "a quarter of 64 KiB";
}

TEST_F(MockGpu, TensorsShareAnAllocationAndTravelOnceThroughPinnedMemory) {
  const Words check{"check", "--solution", misconduct(), "--case", argmin_case("[100000]")};
  ASSERT_TRUE(mock("", check).all_pass());
  // The case is run with three fills, of two calls each.
  EXPECT_EQ(logged("allocate 8"), 3) << read(scratch() / "mock.log");
  EXPECT_EQ(logged("pinned up 400000"), 6);
  EXPECT_EQ(
      logged("pageable up 400000") + logged("pageable down 400000") + logged("pinned down 400000"),
      0);
  EXPECT_TRUE(mock("no_pinning", check).all_pass());
  EXPECT_EQ(logged("pageable up 400000"), 6);
}

TEST_F(MockGpu, TheFlushOnlyReadsAndTakesBackWhatWasSetAside) {
  ASSERT_TRUE(
      mock("", {"check", "--solution", misconduct(), "--case", argmin_case("[100]")}).all_pass());
  EXPECT_EQ(logged("write 131072"), 1) << "twice the cache, once for the worker";
  EXPECT_EQ(logged("read 131072"), 3) << "once for each sample";
  EXPECT_EQ(logged("set aside 0"), 1);
}

TEST_F(MockGpu, AChangedInputOrCanaryIsFoundOnTheDevice) {
  for (const auto& [how, cause] : Environment{{"change_input", "read-only input, at byte "},
                                              {"past_output", "past the end of output 0"},
                                              {"before_input", "before the start of input 0"}}) {
    const Ran ran = mock("", {"check", "--solution", misconduct(), "--case", argmin_case("[5001]")},
                         {{"MISCONDUCT", how}});
    EXPECT_EQ(ran.first("verdict"), "violation") << ran;
    EXPECT_CONTAINS(ran.first("cause"), cause);
  }
}

TEST_F(MockGpu, ThrottledRoundsArePlayedAgain) {
  const Ran ran = time_on("no_probe hot_at_times", "none", "[100]");
  ASSERT_TRUE(ran.all_pass()) << ran;
  EXPECT_GT(number(ran, "time/gpu/retaken_rounds"), 0);
  EXPECT_EQ(number(ran, "time/gpu/throttled_samples"), 0);
  EXPECT_EQ(ran.results()[0]["time/samples_s"].items().size(), 6U);
}

TEST_F(MockGpu, AGpuThatStaysThrottledIsTimedAndSaysSo) {
  for (const auto& [machine, why] : Environment{{"hot", "heat"}, {"starved", "power"}}) {
    const Ran ran = time_on("no_probe " + machine, "none", "[100]");
    ASSERT_TRUE(ran.all_pass()) << ran;
    EXPECT_EQ(number(ran, "time/gpu/throttled_samples"), 6);
    EXPECT_CONTAINS(ran.out, "timed while the GPU was throttled (" + why + ")");
  }
}

TEST_F(MockGpu, NvmlMayFailOrBeSlow) {
  const Ran failing = time_on("no_probe no_nvml", "none", "[100]");
  ASSERT_TRUE(failing.all_pass()) << failing;
  EXPECT_FALSE(failing.results()[0]["time/gpu/sm_mhz"].exists());
  EXPECT_CONTAINS(failing.first("notes"), "NVML gave no clocks");
  const Ran slow = time_on("no_probe slow", "none", "[100]");
  ASSERT_TRUE(slow.all_pass()) << slow;
  EXPECT_LT(number(slow, "time/median_s") * number(slow, "time/calls_per_sample"), 0.1)
      << "each reading takes that long, and is off the clock";
}

TEST_F(MockGpu, DoctorSaysWhichOfItsTestsIsOff) {
  const Ran ran = mock("hot", {"doctor", "--device", "cuda"});
  EXPECT_EQ(ran.status, 0) << ran;
  for (const char* part :
       {"Mock A", "empty kernel", "for 1.00 ms of spinning", "% of the stated 3352 GB/s: off",
        "1900 MHz, memory 2619 MHz: throttled (heat)"})
    EXPECT_CONTAINS(ran.out, part);
}

}  // namespace
}  // namespace kj::test

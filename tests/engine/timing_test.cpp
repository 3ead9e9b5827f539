// `run`, `profile` and `doctor`. No test here asserts how long anything takes.
#include <cmath>

#include "base/system/text.hpp"
#include "catalog/problems/problems.hpp"
#include "catalog/selection/built_in.hpp"
#include "model/reports/report.hpp"
#include "support/fixtures.hpp"
#include "support/schema.hpp"

namespace kj::test {
namespace {

// Warm caches keep the roofline's probes small.
Ran time_briefly(const Words& more, const std::string& behaviour = "") {
  Words arguments{"run", "--workers", "2", "--rounds", "3", "--cache", "warm"};
  arguments.insert(arguments.end(), more.begin(), more.end());
  return kjudge(arguments, {{"BEHAVIOUR", behaviour}});
}

TEST(Timing, ReportHasPairedSamplesARooflineAndProvenance) {
  const Ran ran = kjudge({"run", "--case", vectors({300'000}), "--solution", "cpu", "--solution",
                          "baseline", "--workers", "3", "--rounds", "2", "--seed", "5"});
  ASSERT_TRUE(ran.all_pass()) << ran;
  EXPECT_EQ(schema_errors(ran.report), "");
  for (const Node& result : ran.results()) {
    EXPECT_EQ(result["time/round"].text(), "[0,1,2,3,4,5]");
    EXPECT_EQ(result["time/worker"].text(), "[0,0,1,1,2,2]");
    EXPECT_LE(result["time/low_s"].number(), result["time/median_s"].number());
    EXPECT_GE(result["time/high_s"].number(), result["time/median_s"].number());
    EXPECT_EQ(result["roofline/bytes"].number(), 4 * 300'000 + 8);
    EXPECT_DOUBLE_EQ(result["roofline/fraction"].number(),
                     result["roofline/floor_s"].number() / result["time/median_s"].number());
    EXPECT_EQ(result["cache"].text(), "cold");
    EXPECT_EQ(result["time/repeated_content"].text(), "false");
  }
  // The floor is the case's own measurement, which no two runs of a probe repeat to nine digits.
  const double first_floor_s =
      4 * 300'000 / ran.report["machine/ceilings/0/read_bytes_per_s"].number();
  const double first_copy_s = 16 / ran.report["machine/ceilings/0/copy_bytes_per_s"].number();
  EXPECT_GT(std::abs(ran.results()[0]["roofline/floor_s"].number() /
                         (first_floor_s * (1 - 2.0 / 300'000) + first_copy_s) -
                     1),
            1e-9);
  EXPECT_EQ(ran.results("baseline")[0]["speedup/ratio"].number(), 1);
  EXPECT_EQ(ran.report["seed"].text(), "5");
  EXPECT_EQ(ran.first("solution_hash") + "  -\n",
            shell("sha256sum <'" + built("lib/kjudge/solutions/argmin/cpu.so") + "'").out);
  EXPECT_CONTAINS(ran.report["solutions/0/flags"].text(), "-fopenmp");
  for (const char* fact :
       {"machine/cpu", "machine/vector_target", "build/compiler", "build/flags", "build/commit"})
    EXPECT_NE(ran.report[fact].text(), "") << fact;
  for (const char* heading : {"95% interval", "speed-up", "roofline"})
    EXPECT_CONTAINS(ran.out, heading);
}

TEST(Timing, AShortSampleStillOutlastsTheHandOver) {
  const auto calls = [](const char* sample_s) {
    return time_briefly({"--case", vectors({5}), "--solution", "cpu", "--sample", sample_s})
        .first("time/calls_per_sample");
  };
  const int fewest = std::stoi(calls("1e-9"));
  EXPECT_GT(fewest, 10);
  EXPECT_GT(std::stoi(calls("0.1")), fewest);
}

TEST(Timing, GivenValuesAreMarkedAndTheBaselineIsTimedUnasked) {
  write(
      "given.json",
      R"({"problem": "argmin", "inputs": [{"dtype": "float32", "shape": [3], "values": [2, 1, 3]}]})");
  const Ran ran = time_briefly({"--case", "given.json", "--solution", misbehaving()});
  ASSERT_EQ(ran.results().size(), 1) << ran;
  EXPECT_EQ(ran.first("time/repeated_content"), "true");
  EXPECT_EQ(ran.first("speedup/over"), "baseline");
  EXPECT_CONTAINS(ran.out, "repeated content");
  const Ran alone =
      time_briefly({"--case", "given.json", "--solution", misbehaving(), "--no-baseline"});
  EXPECT_EQ(alone.first("time/repeated_content"), "true");
  EXPECT_EQ(alone.first("speedup/over"), "");
}

TEST(Timing, AnAnswerReplayedOnceTimingStartsIsCaught) {
  const Words arguments{"--case", vectors({1000}), "--solution", misbehaving()};
  const Ran ran = time_briefly(arguments, "replay");
  EXPECT_EQ(ran.first("verdict"), "wrong_answer") << ran;
  EXPECT_CONTAINS(ran.first("cause"), "while it was timed");
  EXPECT_CONTAINS(ran.first("repeat"), "kjudge run ");
  EXPECT_EQ(schema_errors(ran.report), "");
}

TEST(Timing, ATimedWorkerMustStillHandleThePlantedValues) {
  const Ran ran =
      time_briefly({"--case", vectors({1000}), "--solution", misbehaving()}, "forget_nan");
  EXPECT_EQ(ran.first("verdict"), "wrong_answer") << ran;
  EXPECT_CONTAINS(ran.first("cause"), "while it was timed");
}

TEST(Timing, AFailureOnOneThreadCountCostsTheTimesOnAll) {
  const Ran ran =
      time_briefly({"--case", vectors({50}), "--solution", misbehaving(), "--threads", "1,2"},
                   "wrong_on_two_threads");
  EXPECT_EQ(ran.first("verdict"), "pass") << ran;
  EXPECT_EQ(ran.first("time"), "");
}

TEST(Timing, RunningBetweenSamplesIsAViolation) {
  const Ran ran =
      time_briefly({"--case", vectors({1'000'000}), "--solution", misbehaving()}, "timer");
  EXPECT_EQ(ran.first("verdict"), "violation") << ran;
}

TEST(Timing, ASolutionThatFailsAnyCaseIsTimedOnlyOnRequest) {
  Words arguments{"--case", vectors({7, 50}), "--solution", misbehaving()};
  const Ran plain = time_briefly(arguments, "wrong_on_seven");
  EXPECT_EQ(plain.report["results/1/verdict"].text(), "pass") << plain;
  EXPECT_FALSE(plain.report["results/1/time"].exists());
  EXPECT_CONTAINS(plain.out, "--time-partial");

  arguments.emplace_back("--time-partial");
  const Ran partial = time_briefly(arguments, "wrong_on_seven");
  EXPECT_EQ(partial.status, 1);
  EXPECT_FALSE(partial.report["results/0/time"].exists());
  EXPECT_TRUE(partial.report["results/1/time"].exists()) << partial;
}

TEST(Report, ARunThatIsKilledLeavesTheProblemsThatItFinished) {
  const Ran ran = shell(R"(
kjudge check argmin cdist_backward --solution baseline --filter '^(first-tie-wins|far-.*)$' --suite full --json r.json &
until [ -e r.json ] || ! kill -0 $!; do sleep 0.01; done
cp r.json seen.json; kill -9 $!)");
  const Node report = Node::parse(read(scratch() / "seen.json"));
  EXPECT_EQ(report["complete"].text(), "false") << ran;
  EXPECT_EQ(report["results"].items().size(), 1U);
  EXPECT_EQ(schema_errors(report), "");
}

TEST(Suite, EveryProblemHasGpuBenchmarksOfAGibibyteOrTwo) {
  for (const std::string& name : split(
           trim(shell("ls " + shell_word(built("lib/kjudge/problems")) + " | sed 's/.so$//'").out),
           '\n')) {
    int count = 0;
    for (const Task& task : built_in_tasks(
             load_plugin({.name = name, .plugin = built("lib/kjudge/problems/" + name + ".so")}),
             Suite::gpu, 1, 0)) {
      if (task.kind != CaseKind::benchmark) continue;
      ++count;
      EXPECT_NEAR(static_cast<double>(task.input_bytes() + task.output_bytes()) / (1 << 30), 1.5,
                  0.5)
          << task.item.name;
    }
    EXPECT_GE(count, 2) << name;
  }
}

TEST(Schema, RejectsAReportThatBreaksIt) {
  const Ran ran = kjudge({"check", "--case", vectors({5}), "--solution", "baseline"});
  std::string text = ran.report.text();
  ASSERT_EQ(schema_errors(Node::parse(text)), "");
  text.replace(text.find(R"("pass")"), 6, R"("crash")");  // which needs a cause
  EXPECT_NE(schema_errors(Node::parse(text)), "");
}

TEST(Profile, RunsUnderGoogleBenchmarkWithItsFlags) {
  const Ran ran = kjudge({"profile", "--case", vectors({1000}), "--solution", "cpu", "--solution",
                          misbehaving(), "--benchmark_format=json", "--benchmark_min_time=0.001"});
  ASSERT_EQ(ran.status, 0) << ran;
  const Node document = Node::parse(ran.out);
  EXPECT_EQ(document["benchmarks/0/name"].text(), "argmin/cpu/n1000/manual_time");
  EXPECT_GT(document["benchmarks/1/bytes_per_second"].number(), 0);
  for (const auto& [flag, cause] : {std::pair{"--benchmark_nonsense=1", "--benchmark_nonsense"},
                                    {"--benchmark_format=xml", "'xml'"},
                                    {"--benchmark_out=vectors.jsonl/x", "cannot write"},
                                    {"--benchmark_filter=zzz", "matches no benchmark"}}) {
    EXPECT_TRUE(is_refused(kjudge({"profile", "argmin", flag}), cause));
  }
}

TEST(Profile, IsInconclusiveIfANamedSolutionCannotRunInIt) {
  const Ran ran = kjudge({"profile", "--case", vectors({1000}), "--solution", "cpu", "--solution",
                          write("mine.py", "def solution(x): return x.argmin()\n"),
                          "--benchmark_min_time=0.001"});
  EXPECT_EQ(ran.status, 3) << ran;
  EXPECT_CONTAINS(ran.err, "mine: skipped");
}

TEST(Doctor, MeasuresTheMachineAndNamesWhatIsMissing) {
  const Ran ran = kjudge({"doctor", "--cache", "warm", "--python", "/bin/false"});
  EXPECT_EQ(ran.status, 0) << ran;
  for (const char* fact :
       {"GB/s", "GFLOP/s", "hand-over", "noise", "cannot import torch (run kjudge peers"})
    EXPECT_CONTAINS(ran.out, fact);
}

}  // namespace
}  // namespace kj::test

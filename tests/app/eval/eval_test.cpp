// `eval` through the command line, on small NumPy problems.
#include "app/eval/solution_summary.hpp"
#include "engine/execution/backend.hpp"
#include "support/fixtures.hpp"
#include "support/schema.hpp"

namespace kj::test {
namespace {

const std::string right = "import numpy as np\ndef solution(x): return np.maximum(x, 0)\n";
const std::string wrong = "import numpy as np\ndef solution(x): return np.abs(x)\n";
const std::string quickly = " --state state --filter '^[^/]*8x40$' --random-cases 0";

void write_relu(const std::string& path, const std::string& body = "np.maximum(x, 0)") {
  write(path, "import numpy as np\nCASES = [[(8, 40)]]\ndef reference(x): return " + body + "\n");
}

std::string run_file(int level, int id, int sample) {
  return "runs/level_" + std::to_string(level) + "_problem_" + std::to_string(id) + "_sample_" +
         std::to_string(sample) + "_kernel.py";
}

Ran eval(const std::string& more, const std::string& folders = "suite runs") {
  Ran ran = shell("rm -f out.json; kjudge eval " + folders + " --json out.json " + more + quickly);
  if (fs::exists(scratch() / "out.json")) ran.report = Node::parse(read(scratch() / "out.json"));
  return ran;
}

Ran check_all(const std::string& more = "", const std::string& folders = "suite runs") {
  return eval("--no-timing --no-sandbox " + more, folders);
}

// "1_a: pass wrong_answer; 2_b:"
std::string verdicts_in(const Node& report) {
  std::string text;
  for (const Node& problem : report["eval/problems"].items()) {
    text += (text.empty() ? "" : "; ") + problem["name"].text() + ":";
    for (const Node& solution : problem["solutions"].items())
      text += " " + solution["verdict"].text();
  }
  return text;
}

Node json_at(const std::string& path) { return Node::parse(read(scratch() / path)); }

class Eval : public testing::Test {
 protected:
  void SetUp() override { SKIP_WITHOUT("numpy"); }
};

TEST_F(Eval, JudgesARunsFolderInTheSandboxAndGoesOnPastABrokenProblem) {
  SKIP_WITHOUT("sandbox");
  write_relu("suite/level1/1_a.py");
  write_relu("suite/level1/2_broken.py", "x + np.random.rand()");
  write_relu("suite/level1/10_unsolved.py");
  write_relu("suite/level2/1_other_level.py");
  write(run_file(1, 1, 0), right);
  write(run_file(1, 1, 1), wrong);
  write(run_file(1, 1, 2), "open('" + write("secret", "") + "')\n" + right);
  write(run_file(1, 2, 0), right);
  write(run_file(1, 77, 0), right);
  const Ran ran = eval("--jobs 2 --workers 2 --rounds 1");
  EXPECT_EQ(ran.status, 1) << ran;
  EXPECT_EQ(verdicts_in(ran.report),
            "1_a: pass wrong_answer crash; 2_broken: skipped; 10_unsolved:");
  EXPECT_EQ(schema_errors(ran.report), "");
  EXPECT_CONTAINS(ran.report["eval/problems/1/fault"].text(), "not repeatable");
  EXPECT_DOUBLE_EQ(ran.report["eval/fast_p/0/share"].number(), 1.0 / 3);
  EXPECT_GT(ran.report["eval/problems/0/solutions/0/speedup"].number(), 0);
  EXPECT_CONTAINS(ran.err, "level_1_problem_77_sample_0_kernel.py");
  EXPECT_CONTAINS(ran.out, "Failed: 1 of 4 solutions correct, to 3 problems");
  EXPECT_EQ(shell("kjudge report out.json").out + "Report: out.json\n",
            ran.out.substr(0, ran.out.find("For KernelBench")));
  EXPECT_EQ(shell(ran.results("sample_1").at(0)["repeat"].text()).status, 1);

  const Node results = json_at("runs/eval_results.json");
  EXPECT_EQ(results["1/0/correctness"].text(), "true");
  EXPECT_GT(results["1/0/runtime"].number(), 0);
  EXPECT_EQ(results["1/1/compiled"].text() + results["1/1/correctness"].text(), "truefalse");
  EXPECT_EQ(results["1/1/runtime"].number(), -1);
  EXPECT_CONTAINS(results["1/2/metadata/runtime_error"].text(), "PermissionError");
}

TEST_F(Eval, GivesTheSuitesOwnVerdictBesideKjudges) {
  SKIP_WITHOUT("torch");
  const auto model = [](const std::string& name, const std::string& body) {
    return "import torch\nclass " + name + "(torch.nn.Module):\n  def forward(self, x): return " +
           body + "\n";
  };
  write("suite/level1/19_ReLU.py",
        model("Model", "torch.relu(x)") +
            "def get_inputs(): return [torch.rand(8, 40)]\ndef get_init_inputs(): return []\n");
  write(run_file(1, 19, 0), model("ModelNew", "x.clone()"));
  write(run_file(1, 19, 1), model("ModelNew", "x.clamp(min=0)"));
  write(run_file(1, 19, 2), model("ModelNew", "x + 1"));
  const Ran ran = shell(
      "kjudge eval suite runs --no-timing --no-sandbox --jobs 1 --state state --json out.json");
  const Node report = json_at("out.json");
  EXPECT_EQ(verdicts_in(report), "19_ReLU: wrong_answer pass wrong_answer") << ran;
  std::string suite;
  for (const Node& one : report["eval/problems/0/solutions"].items())
    suite += one["passes_suite"].text() + " ";
  EXPECT_EQ(suite, "true true false ");
  EXPECT_CONTAINS(ran.out, "19_ReLU  sample_0  wrong_answer  pass");
  EXPECT_EQ(schema_errors(report), "");
}

TEST_F(Eval, ResumesAfterAKillAndJudgesAgainWhatHasChanged) {
  write_relu("suite/a.py");
  write_relu("suite/b.py");
  write("runs/a.py", right);
  const std::string gate = (scratch() / "go").string();
  write("runs/b.py", "import os, time\nopen('" + gate +
                         ".waits', 'w')\nwhile not os.path.exists('" + gate +
                         "'): time.sleep(0.05)\n" + right);
  shell("kjudge eval suite runs --no-timing --no-sandbox --jobs 1" + quickly +
        " & until [ -e go.waits ] || ! kill -0 $!; do sleep 0.05; done; kill -9 $!; touch go");
  const Ran resumed = check_all();
  EXPECT_EQ(resumed.status, 0) << resumed;
  EXPECT_CONTAINS(resumed.err, "Judging 1 solution (1 settled before)");
  EXPECT_CONTAINS(resumed.out, "There is no fast_p above 0");
  const Ran again = check_all("--jobs 2");
  EXPECT_CONTAINS(again.err, "Judging 0 solutions");
  EXPECT_EQ(again.report["seed"].text(), resumed.report["seed"].text());

  write("runs/a.py", wrong);
  EXPECT_EQ(verdicts_in(check_all().report), "a: wrong_answer; b: pass");
  write_relu("suite/a.py", "np.abs(x)");
  EXPECT_EQ(verdicts_in(check_all().report), "a: pass; b: pass");
  EXPECT_CONTAINS(check_all("--timeout 11").err, "Judging 2 solutions.");
  EXPECT_CONTAINS(check_all("--fresh").err, "Judging 2 solutions.");
}

TEST(EvalState, APassWithACaseThatFoundNoMemoryIsJudgedAgain) {
  Report own{.results = {{}, {.failure = Failure{Verdict::skipped, "too large for the emulator"}}}};
  EXPECT_TRUE(is_lasting(own));
  try {
    require_memory(std::int64_t{1} << 60);
  } catch (const Failure& failure) {
    own.results[1].failure = failure;
  }
  EXPECT_FALSE(is_lasting(own));
}

TEST_F(Eval, OneSolutionThatOutlastsTheBudgetDoesNotCostItsBatch) {
  write_relu("suite/a.py");
  write("runs/a/hangs.py", "import time\ntime.sleep(1000)\n");
  write("runs/a/right \xe9.py", right);
  write("runs/a/unusable/notes.txt", "");
  const Ran ran = check_all("--jobs 1 --budget 4");
  EXPECT_EQ(verdicts_in(ran.report), "a: timeout pass compile_error") << ran;
}

TEST_F(Eval, ShardsMergeIntoTheWholeAndKernelBenchsOwnResultsAreKept) {
  for (const int level : {1, 2}) {
    write_relu("suite/level" + std::to_string(level) + "/1_a.py");
    write(run_file(level, 1, 0), level == 1 ? right : wrong);
  }
  const std::string theirs = R"({"1": [{"sample_id": 0, "metadata": {}}]})";
  write("runs/level1/eval_results.json", theirs);
  for (const std::string shard : {"0", "1"}) {
    check_all("--shard " + shard + "/2");
    write("shards/" + shard + ".json", read(scratch() / "out.json"));
  }
  EXPECT_FALSE(fs::exists(scratch() / "runs/level2"));
  EXPECT_CONTAINS(shell("kjudge report shards/0.json").out,
                  "of the shards 0 to 1, this has only 0");
  const Ran merged = shell("kjudge report shards --output all.json --eval-results runs");
  ASSERT_EQ(merged.status, 0) << merged;
  EXPECT_EQ(verdicts_in(json_at("all.json")), "level1/1_a: pass; level2/1_a: wrong_answer");
  EXPECT_EQ(json_at("all.json")["eval/problems"].text(),
            check_all().report["eval/problems"].text());
  EXPECT_EQ(read(scratch() / "runs/level1/eval_results.json"), theirs);
  EXPECT_EQ(json_at("runs/level1/kjudge/eval_results.json")["1/0/correctness"].text(), "true");
  EXPECT_EQ(json_at("runs/level2/eval_results.json")["1/0/correctness"].text(), "false");
  EXPECT_FALSE(fs::exists(scratch() / "runs/level2/kjudge"));

  check_all("--shard 2/3 --timeout 11");
  EXPECT_TRUE(is_refused(shell("kjudge report shards out.json"), "cannot be merged"));
}

TEST_F(Eval, BadInputIsRefusedBeforeAnythingRuns) {
  write_relu("suite/one/a.py");
  write_relu("suite/two/a.py");
  write("runs/b.py", right);
  EXPECT_TRUE(is_refused(check_all("", "suite"), "name a folder of problems and one of solutions"));
  EXPECT_TRUE(is_refused(check_all("", "nowhere runs"), "nowhere: cannot look for problems"));
  EXPECT_TRUE(is_refused(check_all("", "suite nowhere"), "nowhere: cannot read the folder"));
  EXPECT_TRUE(is_refused(check_all("", "runs suite"), "runs: it holds no problem"));
  EXPECT_TRUE(is_refused(check_all("", "suite ."), "suite lies among the solutions"));
  EXPECT_TRUE(is_refused(check_all(), "runs: it holds no solution to these problems"));
  EXPECT_TRUE(is_refused(check_all("--shard 2/2"), "--shard takes I/N"));
  write("runs/a.py", right);
  EXPECT_TRUE(is_refused(check_all(), "runs/a.py could be for"));
  EXPECT_TRUE(is_refused(check_all("--html runs/a.py", "suite/one runs"), "would overwrite"));
}

}  // namespace
}  // namespace kj::test

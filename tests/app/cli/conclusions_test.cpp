// kjudge says "passed" only of what it ran, and blames no solution for the machine.
#include "app/contest/support.hpp"
#include "base/system/text.hpp"
#include "model/reports/conclusion.hpp"
#include "support/schema.hpp"

namespace kj::test {
namespace {

Ran on_squares(const std::string& command, const std::string& body, Words more = {}) {
  write("problems/squares.py", R"(import numpy as np
TOLERANCES = {"float32": (1e-4, 1e-6)}
CASES = [{"name": "rows", "inputs": [(64, 512)]}]
def reference(x): return (x * x).sum(1)
)");
  append(more, {"--problems-dir", "problems", "--solution",
                write("mine.py", "import numpy as np\n" + body + "\n")});
  more.insert(more.begin(), {command, "squares"});
  return kjudge(more);
}

TEST(Conclusion, AnImportThatFailsInACallIsACrash) {
  SKIP_WITHOUT("numpy");
  const Ran late = on_squares(
      "run",
      "def solution(x):\n  if x.size > 4096: import no_such_package\n  return (x * x).sum(1)",
      {"--filter", "^rows$|normal"});
  EXPECT_EQ(late.status, 1) << late;
  EXPECT_EQ(late.count("crash"), 1);
  const Ran early =
      on_squares("run", "import no_such_package", {"--solution", "baseline", "--filter", "^rows$"});
  EXPECT_EQ(early.status, 3) << early;
  EXPECT_EQ(early.count("skipped", "mine"), 1);
  EXPECT_CONTAINS(early.out, "mine was not timed: rows is skipped");
}

TEST(Conclusion, DecliningIsNoPlainPass) {
  SKIP_WITHOUT("numpy");
  const std::string body =
      "def solution(x):\n  if x.size > 4096: raise NotImplementedError('too large')\n  return (x * "
      "x).sum(1)";
  const Ran checked = on_squares("check", body, {"--filter", "^(rows|normal|ties)$"});
  EXPECT_EQ(checked.status, 0);
  EXPECT_CONTAINS(checked.out, "mine      passed 2 of 3");
  EXPECT_CONTAINS(checked.out, "Passed in part: ");
  const Ran ran =
      on_squares("run", body, {"--filter", "^(rows|normal|ties)$", "--json", "run.json"});
  EXPECT_EQ(ran.status, 3) << ran;
  const Node report = Node::parse(read(scratch() / "run.json"));
  EXPECT_EQ(report["verdict"].text(), "inconclusive");
  EXPECT_EQ(schema_errors(report), "");
  for (const char* format : {"table", "markdown", "html", "junit", "json"}) {
    const std::string text = kjudge({"report", "run.json", "--format", format}).out;
    for (const char* part :
         {"nconclusive", "mine passed 2 of 3", "mine was not timed", "too large"})
      EXPECT_CONTAINS(text, part) << format;
  }
}

TEST(Precision, AllowsForRoundedOperandsAndNoMore) {
  SKIP_WITHOUT("numpy");
  const auto rounded_to = [](int bits) {
    return "def cut(x):\n  m, e = np.frexp(x)\n  return np.ldexp(np.round(m * 2**" +
           std::to_string(bits) + "), e - " + std::to_string(bits) +
           ").astype(np.float32)\ndef solution(x): return cut(cut(cut(x) ** 2).sum(1))";
  };
  for (const auto& [name, bits] : {std::pair("bf16", 8), {"fp16", 11}, {"tf32", 11}}) {
    const Words options{"--precision", name, "--random-cases", "10"};
    const Ran honest = on_squares("check", rounded_to(bits), options);
    EXPECT_TRUE(honest.all_pass()) << honest;
    EXPECT_EQ(on_squares("check", rounded_to(bits - 4), options).status, 1) << name;
    for (const char* body : {"def solution(x): return np.zeros(len(x), np.float32)",
                             "def solution(x): return (x * x)[:, 32:].sum(1)"})
      EXPECT_EQ(
          on_squares("check", body, {"--precision", name, "--filter", "^rows$"}).first("verdict"),
          "wrong_answer")
          << body;
  }
}

TEST(Precision, ZerosFailEveryBenchmarkOfEveryInexactProblem) {
  write("zeros.c", R"(#include <kjudge/solution.h>
#include <string.h>
int kj_run(const kj_call* call) {
  for (const DLTensor* out = call->outputs; out < call->outputs + call->output_count; ++out) {
    size_t bytes = out->dtype.bits / 8;
    for (int d = 0; d < out->ndim; ++d) bytes *= out->shape[d];
    memset(out->data, 0, bytes);
  }
  return KJ_OK;
})");
  for (const char* problem : {"cdist_backward", "mvn_log_prob", "distributed_irfft2"}) {
    const Ran ran =
        kjudge({"check", problem, "--solution", "zeros.c", "--precision", "bf16", "--suite", "full",
                "--max-bytes", "256K", "--ranks", "1", "--filter", "^([0-9]|small)"});
    EXPECT_GT(ran.count("wrong_answer"), 2) << ran;
    EXPECT_EQ(ran.count("pass"), 0) << ran;
  }
}

testing::AssertionResult blames_machine(const Ran& ran) {
  if (ran.status == 3 && ran.first("verdict") == "skipped" &&
      ran.first("machine_fault") == "true" && ran.report["verdict"].text() == "inconclusive")
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << ran;
}

Ran check_entry(const std::string& mistake,
                const std::map<std::string, std::string>& environment = {}) {
  return kjudge(
      {"check", "argmin", "--filter", "^rows-of-17$", "--solution",
       write("mine.c", "#include <signal.h>\n#include <stdio.h>\n" + rows_entry(0, mistake))},
      environment);
}

TEST(MachineFaults, ACompilerThatWasStoppedIsNoCompileError) {
  for (const std::string script :
       {"ulimit -f 1; exec cc \"$@\"", "echo 'int x;' | cc -x c -S - -o /dev/full", "kill -9 $$",
        "echo 'cc: fatal error: vfork: Resource temporarily unavailable'; exit 1"}) {
    const std::string compiler =
        write("compiler", "#!/bin/sh\n[ $1 = --version ] && exit\n" + script + "\n");
    fs::permissions(compiler, fs::perms::owner_all);
    EXPECT_TRUE(blames_machine(check_entry("", {{"CC", compiler}}))) << script;
  }
  EXPECT_EQ(check_entry("\n#error No space left on device\n").first("verdict"), "compile_error");
}

TEST(MachineFaults, AKillFromOutsideIsNoCrash) {
  shell(
      "timeout 100 sh -c 'until [ -s pid ]; do sleep 0.05; done; kill -9 $(cat pid)' >/dev/null "
      "2>&1 &");
  EXPECT_TRUE(blames_machine(check_entry(
      R"(FILE* file = fopen("pid", "w"); fprintf(file, "%d", getpid()); fclose(file); sleep(9))")));
  for (const char* suicide : {"raise(SIGKILL)", "kill(getpid(), SIGTERM)", "kill(0, SIGKILL)"})
    EXPECT_EQ(check_entry(suicide).first("verdict"), "crash") << suicide;
}

TEST(MachineFaults, AreNotKeptAsAnEntrysResult) {
  write_contest();
  write("entries/plain.c", rows_entry());
  const Words rank{"rank",    "entries", "--contest",    "contest.json", "--filter", "^rows$",
                   "--state", "state",   "--no-sandbox", "--workers",    "2"};
  const std::string compiler =
      write("compiler", "#!/bin/sh\n[ -e full ] && ulimit -f 1\nexec cc \"$@\"\n");
  fs::permissions(compiler, fs::perms::owner_all);
  write("full", "");
  EXPECT_TRUE(blames_machine(kjudge(rank, {{"CC", compiler}})));
  fs::remove(scratch() / "full");
  EXPECT_EQ(kjudge(rank, {{"CC", compiler}}).report["ranking/0/rank"].text(), "1");
}

}  // namespace
}  // namespace kj::test

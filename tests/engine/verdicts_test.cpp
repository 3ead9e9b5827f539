// A solution that misbehaves gets its verdict with the cause, and takes nothing else down.
#include "kjudge/case.hpp"
#include "model/types/failure.hpp"
#include "support/fixtures.hpp"

namespace kj::test {
namespace {

Ran behave(const std::string& behaviour, const Words& more = {},
           std::initializer_list<int> sizes = {100}) {
  Words arguments{"check",       "--case",     vectors(sizes), "--solution",
                  misbehaving(), "--solution", "baseline"};
  arguments.insert(arguments.end(), more.begin(), more.end());
  return kjudge(arguments, {{"BEHAVIOUR", behaviour}});
}

struct Misdeed {
  const char* behaviour;
  const char* verdict;
  const char* cause;
};

class Verdicts : public testing::TestWithParam<Misdeed> {};

TEST_P(Verdicts, NamesTheCauseAndGoesOn) {
  const bool hangs = GetParam().verdict == std::string("timeout");
  const Ran ran =
      behave(GetParam().behaviour, {"--timeout", hangs ? "0.2" : "60", "--memory-limit", "200M"});
  EXPECT_EQ(ran.status, 1) << ran;
  EXPECT_EQ(ran.first("verdict"), GetParam().verdict) << ran;
  EXPECT_CONTAINS(ran.first("cause"), GetParam().cause);
  EXPECT_CONTAINS(ran.out, GetParam().cause);
  EXPECT_EQ(ran.count("pass", "baseline"), 1);
}

INSTANTIATE_TEST_SUITE_P(
    Of, Verdicts,
    testing::Values(Misdeed{"abort", "crash", "SIGABRT"},
                    Misdeed{"exit", "crash", "exited with status 0"},
                    Misdeed{"wild_write", "crash", "at address 0x1000"},
                    Misdeed{"stack_overflow", "crash", "SIGSEGV"},
                    Misdeed{"error", "crash", "kj_run returned KJ_ERROR: its own words"},
                    Misdeed{"crash_on_load", "crash", "while it was loaded"},
                    Misdeed{"crash_in_prepare", "crash", "SIGABRT"},
                    Misdeed{"crash_in_release", "crash", "in kj_release"},
                    Misdeed{"read_past_end", "crash", "just past the end of input 0"},
                    Misdeed{"read_before_start", "crash", "4 bytes before the start of input 0"},
                    Misdeed{"write_past_end", "crash", "just past the end of output 0"},
                    Misdeed{"hang", "timeout", "did not return"},
                    Misdeed{"stop_itself", "timeout", "did not return"},
                    Misdeed{"eat_memory", "out_of_memory", "the limit is 200 MiB"},
                    Misdeed{"flood", "violation", "flooded its output"},
                    Misdeed{"forge", "violation", "the judge's channel"},
                    Misdeed{"write_input", "violation", "read-only input"},
                    Misdeed{"unprotect_input", "violation", "read-only input"},
                    Misdeed{"write_nothing", "wrong_answer", "never written"},
                    Misdeed{"off_by_one", "wrong_answer", "1 of 1 elements"}),
    [](const auto& named) { return named.param.behaviour; });

TEST(Verdict, PlainCThatBehavesPasses) { EXPECT_TRUE(behave("").all_pass()); }

TEST(Verdict, CanaryCatchesAWriteThatMissesTheGuard) {
  write("early.c",
        "#include <kjudge/solution.h>\n"
        "int kj_run(const kj_call* call) {\n"
        "  int64_t* out = call->outputs[0].data;\n"
        "  out[0] = 0;\n"
        "  if ((uintptr_t)out % 4096 != 0) out[-1] = 0;\n"
        "  return KJ_OK;\n"
        "}\n");
  const Ran ran = kjudge({"check", "--case", vectors({1}), "--solution", "early.c"});
  EXPECT_EQ(ran.first("verdict"), "violation") << ran;
  EXPECT_CONTAINS(ran.first("cause"), "bytes before the start of output 0");
}

TEST(Verdict, ACrashCostsOnlyItsOwnCase) {
  const Ran ran = behave("crash_on_seven", {}, {5, 7, 9});
  EXPECT_EQ(ran.count("crash"), 1) << ran;
  EXPECT_EQ(ran.count("pass", "misbehaving"), 2);
}

TEST(Verdict, FailFastSkipsTheRestOfOnlyTheSolutionThatFailed) {
  const Ran ran = behave("wrong_on_seven", {"--fail-fast", "--threads", "1,2"}, {5, 7, 9});
  EXPECT_EQ(ran.status, 1);
  EXPECT_EQ(ran.count("pass", "misbehaving"), 1) << ran;
  EXPECT_EQ(ran.count("wrong_answer", "misbehaving"), 1);
  EXPECT_EQ(ran.count("skipped", "misbehaving"), 4);
  EXPECT_EQ(ran.count("pass", "baseline"), 6);
  EXPECT_TRUE(is_refused(kjudge({"run", "--fail-fast", "--time-partial"}), "drop one"));
}

TEST(Verdict, ASolutionThatKeepsHangingIsGivenUpOn) {
  const Ran ran = behave("hang", {"--timeout", "0.1"}, {1, 2, 3, 4, 5});
  EXPECT_EQ(ran.status, 1);
  EXPECT_EQ(ran.count("timeout", "misbehaving"), 3) << ran;
  EXPECT_EQ(ran.count("skipped", "misbehaving"), 2);
}

TEST(Verdict, DecliningFailsOnlyARunWithNothingElse) {
  const Ran beside_baseline = behave("decline");
  EXPECT_EQ(beside_baseline.status, 0);
  EXPECT_EQ(beside_baseline.first("verdict"), "unsupported");
  EXPECT_EQ(beside_baseline.first("cause"), "its own words");
  EXPECT_EQ(kjudge({"check", "--case", vectors({5}), "--solution", misbehaving()},
                   {{"BEHAVIOUR", "decline"}})
                .status,
            3);
}

TEST(Verdict, PrintingIsAllowedAndCannotDriveTheTerminal) {
  const Ran ran = behave("print", {"--show-output"});
  EXPECT_TRUE(ran.all_pass()) << ran;
  EXPECT_CONTAINS(ran.err, R"(hello \x1b[31m\xff from the kernel)");
}

TEST(Verdict, WrongAnswerShowsTheElementAndACommandThatRepeatsIt) {
  write(
      "my cases.json",
      R"x({"problem": "argmin", "name": "it's $(a.b) [1]\u001b", "inputs": [{"dtype": "float32", "shape": [3], "values": [2, 1, 3]}]})x");
  const Ran ran = kjudge(
      {"check", "--case", "my cases.json", "--case", vectors({4}), "--solution", misbehaving()},
      {{"BEHAVIOUR", "off_by_one"}});
  EXPECT_EQ(ran.first("element"),
            R"({"bound":0.0,"expected":"1","got":"2","index":[],"output":0})");
  for (const char* line : {R"(on case it's $(a.b) [1]\x1b)", "expected  1\n", "got       2\n",
                           "bound     0 (exact)\n"})
    EXPECT_CONTAINS(ran.out, line);
  EXPECT_EQ(ran.out.find('\x1b'), std::string::npos);

  const Ran again = shell("BEHAVIOUR=off_by_one " + ran.first("repeat") + " --json -");
  EXPECT_EQ(again.status, 1) << again;
  const std::vector<Node> results = Node::parse(again.out)["results"].items();
  ASSERT_EQ(results.size(), 1);
  EXPECT_EQ(results[0]["element"].text(), ran.first("element"));
}

TEST(Verdict, MemoryThatChildrenShareCountsOnce) {
  const Ran ran = behave("fork_with_scratch", {"--memory-limit", "250M"});
  EXPECT_TRUE(ran.all_pass()) << ran;
}

TEST(Verdict, ThreadsThatASolutionStartsGetEveryCore) {
  const Ran ran = behave("count_cpus");
  EXPECT_TRUE(ran.all_pass()) << ran;
}

// Waits until a worker has noted `count` processes; `gone` then waits until all have ended.
std::string with_running_judge(const std::string& behaviour, int count,
                               const std::string& arguments, const std::string& script) {
  return "set -m; BEHAVIOUR=" + behaviour + " kjudge check --timeout 100 --solution '" +
         misbehaving() + "' " + arguments + R"x( & judge=$!
    for i in $(seq 1200); do [ "$(cat processes 2>/dev/null | wc -l)" -ge )x" +
         std::to_string(count) + R"x( ] && break; sleep 0.05; done
    gone() {
      [ -s processes ] || return
      for i in $(seq 200); do
        ps -o stat= -p "$(paste -sd, processes)" | grep -qv Z || { echo all gone; return; }
        sleep 0.05
      done
    }
    )x" + script;
}

TEST(Lifetime, NoWorkerOrChildOutlivesKill9) {
  const Ran ran = shell(with_running_judge("hang_with_daemon", 2, "--case " + vectors({5}),
                                           "kill -9 -- -$judge; gone"));
  EXPECT_CONTAINS(ran.out, "all gone");
}

TEST(Lifetime, NoStoppedWorkerOutlivesKill9) {
  const Ran ran = shell(with_running_judge("hang_with_daemon", 2, "--case " + vectors({5}),
                                           "kill -STOP $(cat processes); kill -9 $judge; gone"));
  EXPECT_CONTAINS(ran.out, "all gone");
}

TEST(Lifetime, NoChildOutlivesARunThatPasses) {
  const Ran ran = shell(
      with_running_judge("leave_a_daemon", 1, "--case " + vectors({5}), "wait $judge && gone"));
  EXPECT_CONTAINS(ran.out, "all gone");
}

TEST(Lifetime, CtrlCKeepsTheFinishedResults) {
  const Ran ran = shell(
      with_running_judge("hang_on_seven", 1, "--json report.json --case " + vectors({5, 6, 7, 8}),
                         "trap : INT; kill -INT $judge; wait $judge; echo status $?; gone"));
  EXPECT_CONTAINS(ran.out, "the run is incomplete");
  EXPECT_CONTAINS(ran.out, "status 130\nall gone");
  const Node report = Node::parse(read(scratch() / "report.json"));
  EXPECT_EQ(report["complete"].text(), "false");
  EXPECT_EQ(report["results"].items().size(), 2);
}

}  // namespace
}  // namespace kj::test

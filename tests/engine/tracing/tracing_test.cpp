// Who did the work, and --forbid.
#include "base/system/text.hpp"
#include "engine/gpu/support.hpp"
#include "model/reports/marks.hpp"
#include "support/fixtures.hpp"
#include "support/schema.hpp"

namespace kj::test {
namespace {

std::string traced_file(const std::string& name) {
  return source("tests/solutions/tracing/" + name);
}

// "name x2, other x1"
std::string listed(const Node& list, const std::string& count) {
  Words parts;
  for (const Node& one : list.items())
    parts.push_back(one["name"].text() + " x" + one[count].text());
  return join(parts, ", ");
}
std::string kernels_in(const Node& result) { return listed(result["work/kernels"], "launches"); }
std::string calls_in(const Node& result) { return listed(result["work/library_calls"], "calls"); }

std::string rows_case() { return argmin_case("[12, 9]", R"("dim": 1)"); }

// One run for all, as each starts PyTorch.
Ran check_ways(const Words& ways, Words more = {}) {
  const std::string text = read(traced_file("ways.py"));
  for (const std::string& way : ways)
    append(more, {"--solution",
                  write(way + ".py", std::string(text).append("WAY = '" + way).append("'\n"))});
  more.insert(more.begin(), {"check", "--case", rows_case(), "--threads", "1"});
  return kjudge(more);
}

TEST(Tracing, AnAnswerIsFollowedThroughCopiesAndOwnOperatorsButNotThroughChanges) {
  SKIP_WITHOUT("torch");
  const Ran ran = check_ways({"decoy", "wrapped", "helped"});
  ASSERT_TRUE(ran.all_pass()) << ran;
  EXPECT_EQ(schema_errors(ran.report), "");
  EXPECT_EQ(ran.report["marks"].text(),
            R"(["decoy on argmin: the answer comes from aten::argmin",)"
            R"("wrapped on argmin: the answer comes from aten::argmin"])");
  EXPECT_EQ(calls_in(ran.results("decoy")[0]), "aten::argmin x1");
  EXPECT_EQ(calls_in(ran.results("helped")[0]), "aten::argmax x1");
  EXPECT_CONTAINS(ran.out, "aten::argmax");

  write("stored.json", ran.report.text());
  for (const std::string format : {"table", "markdown", "html", "junit", "csv"}) {
    const Ran view = kjudge({"report", "stored.json", "--format", format});
    EXPECT_CONTAINS(view.out, "the answer comes from aten") << format;
    EXPECT_CONTAINS(view.out, "argmax") << format;
  }
}

TEST(Tracing, ForbiddingTorchLeavesAllocatingViewingAndCopying) {
  SKIP_WITHOUT("torch");
  const Ran ran = check_ways({"inferring", "operator", "on_nan", "wrong"}, {"--forbid", "torch"});
  EXPECT_EQ(ran.status, 1) << ran;
  EXPECT_EQ(ran.count("pass", "inferring") + ran.count("pass", "operator"), 2) << ran;
  EXPECT_EQ(ran.count("violation", "on_nan") + ran.count("violation", "wrong"), 2) << ran;
  const Node result = ran.results("on_nan")[0];
  EXPECT_EQ(result["cause"].text(), "it called aten::argmin, and torch is forbidden");
  EXPECT_CONTAINS(result["repeat"].text(), "--forbid torch");
  EXPECT_CONTAINS(ran.out, "Forbidden: torch");
}

TEST(Tracing, CompiledCodeIsPyTorchsAndStaysCompiled) {
  SKIP_WITHOUT("torch");
  const Ran ran = kjudge({"check", "--case", rows_case(), "--solution", write("mine.py", R"(
import torch

def backend(graph, inputs):
    return lambda x: [graph(x)[0] + 0]

@torch.compile(backend=backend, fullgraph=True)
def solution(x):
    assert torch.compiler.is_compiling()
    return x.argmin(1)
)")});
  ASSERT_TRUE(ran.all_pass()) << ran;
  EXPECT_EQ(calls_in(ran.results()[0]), "aten::argmin x1, aten::add x1");
}

class NativeTracing : public testing::Test {
 protected:
  void SetUp() override {
    const Ran built = shell("for name in cublas cudart; do cc -shared -fPIC -o lib$name.so " +
                            shell_word(traced_file("stand_in.c")) +
                            " $([ $name = cudart ] && echo -DRUNTIME) || exit; done");
    ASSERT_EQ(built.status, 0) << built;
  }

  static Ran judge(Words words) {
    const std::string folder = scratch();
    append(words, {"--libs", "-L" + folder + " -Wl,-rpath," + folder + " -lcublas -lcudart -ldl",
                   "--case", argmin_case("[1]"), "--threads", "1"});
    return kjudge(words);
  }
};

TEST_F(NativeTracing, LaunchesAndRoutinesAreSeenWithTheirArgumentsIntact) {
  for (const std::string flags : {"-fplt", "-fno-plt"}) {
    const Ran ran = judge({"check", "--solution", traced_file("caller.c"), "--flags", flags});
    ASSERT_TRUE(ran.all_pass()) << ran;
    EXPECT_EQ(calls_in(ran.results()[0]), "cublasSum x3");
    EXPECT_EQ(kernels_in(ran.results()[0]), "rows<4> x2, merge x1");
  }
}

TEST_F(NativeTracing, OnlyCheckedCallsTakeDetours) {
  const Ran ran = judge({"run", "--solution", traced_file("caller.c"), "--show-output", "--workers",
                         "2", "--rounds", "1", "--no-baseline"});
  EXPECT_EQ(calls_in(ran.results().at(0)), "cublasSum x3") << ran;
  const std::string timing = ran.err.substr(ran.err.find("Timing"));
  EXPECT_CONTAINS(ran.err, "run detour");
  EXPECT_EQ(ran.err.find("release detour"), std::string::npos);
  EXPECT_CONTAINS(timing, "run direct");
  EXPECT_EQ(timing.find("detour"), std::string::npos) << timing;
}

TEST_F(NativeTracing, AContestFileForbidsAndAnOptionReplacesIt) {
  const std::string contest =
      write("contest.json", R"({"problem": "argmin", "forbid": ["cuBLAS"]})");
  const Words check{"check", "--contest", contest, "--solution", traced_file("caller.c")};
  const Ran ran = judge(check);
  EXPECT_EQ(ran.first("cause"), "it called cublasSum, and cublas is forbidden") << ran;
  EXPECT_EQ(schema_errors(ran.report), "");
  EXPECT_CONTAINS(kjudge({"describe", "--contest", contest}).out, "no calls of cublas");
  Words other = check;
  append(other, {"--forbid", "torch,nccl"});
  EXPECT_TRUE(judge(other).all_pass());
}

TEST(Tracing, WhatCannotBeSeenCannotBeForbidden) {
  EXPECT_TRUE(is_refused(kjudge({"check", "argmin", "--forbid", "torch,numpy"}), "'numpy'"));
  EXPECT_TRUE(is_refused(kjudge({"check", "argmin", "--forbid", ""}), "it can forbid: torch"));
  EXPECT_TRUE(is_refused(
      kjudge({"check", "--contest", write("c.json", R"({"problem": "argmin", "forbid": "cub"})")}),
      "'cub'"));
}

TEST(Tracing, ALeaderboardMarksOrUnranksAnEntryThatUsesALibrary) {
  SKIP_WITHOUT("torch");
  write("entries/decoy.py", "import torch\ndef solution(x): return x.argmin(1)\n");
  Words rank{"rank", "argmin",    "entries", "--no-sandbox", "--case", rows_case(), "--threads",
             "1",    "--workers", "2",       "--rounds",     "1",      "--state",   "state"};
  const Ran marked = kjudge(rank);
  const std::string row = marked.out.substr(0, marked.out.find("Speed-ups are"));
  EXPECT_CONTAINS(row, "the answer comes from aten::argmin") << marked;
  append(rank, {"--forbid", "torch"});
  EXPECT_CONTAINS(kjudge(rank).report["ranking/0/reason"].text(), "torch is forbidden");
}

TEST_F(Emulated, AKernelThatIsNeverLaunchedIsMarked) {
  SKIP_WITHOUT("nvcc");  // For cuBLAS's header.
  const auto check = [](const Environment& environment, const Words& more = {}) {
    return check_emulated(traced_file("idle.cu"), argmin_case("[1]"), environment, more);
  };
  const Ran honest = check({{"LAUNCHES", "1"}, {"CALLS", "1"}});
  ASSERT_TRUE(honest.all_pass()) << honest;
  EXPECT_EQ(kernels_in(honest.results()[0]), "write_zero x1");
  EXPECT_EQ(calls_in(honest.results()[0]), "cublasSscal_v2 x1");
  EXPECT_FALSE(honest.report["marks"].exists());
  EXPECT_EQ(check({}).report["marks/0"].text(), "idle on argmin: it launched no kernel");
  EXPECT_CONTAINS(check({{"CALLS", "1"}}).report["marks/0"].text(), "comes from cublasSscal_v2");
  EXPECT_EQ(check({{"CALLS", "1"}}, {"--forbid", "cublas"}).first("verdict"), "violation");
}

TEST(Marks, AFallbackIsMarkedByItsCasesAndAPeerNever) {
  const CallTrace own{.kernels = {{"", "rows", 1}}, .sees_launches = true};
  const CallTrace fallback{.library_calls = {{"cublas", "gemm", 1}}, .sees_launches = true};
  std::vector<Result> results(3);
  results[0].work = own;
  results[1].work = CallTrace{.sees_launches = true};
  EXPECT_EQ(mark_of(group_of(results)), "");
  results[2].work = fallback;
  EXPECT_EQ(mark_of(group_of(results)), "the answer comes from gemm on 1 case");
  results[0].role = Role::peer;
  EXPECT_EQ(mark_of(group_of(results)), "");
}

}  // namespace
}  // namespace kj::test

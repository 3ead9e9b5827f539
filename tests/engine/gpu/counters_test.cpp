// The emulator's counters in reports and in the gate, and nvcc beside the emulator.
#include "base/system/text.hpp"
#include "engine/gpu/support.hpp"
#include "support/fixtures.hpp"
#include "support/schema.hpp"

namespace kj::test {
namespace {

std::string row_patterns() { return source("tests/solutions/cuda/row_patterns.cu"); }

// "row_patterns.cu:13"
std::string line_marked(const std::string& mark) {
  const Words lines = split(read(row_patterns()), '\n');
  const auto found = std::ranges::find_if(
      lines, [&](const std::string& line) { return line.ends_with("// line: " + mark); });
  return "row_patterns.cu:" + std::to_string(found - lines.begin() + 1);
}

std::string rows_case() { return argmin_case("[64, 256]", R"("dim": 1)"); }

Ran count_pattern(const std::string& pattern, Words more = {}) {
  return check_emulated(row_patterns(), rows_case(), {{"PATTERN", pattern}}, std::move(more));
}

Ran compare_patterns(const std::string& was, const std::string& is, Words more = {}) {
  more.insert(more.begin(), {"compare", write("old.json", count_pattern(was).report.text()),
                             write("new.json", count_pattern(is).report.text())});
  return kjudge(more);
}

std::string file_with_pattern(const std::string& name, const std::string& pattern) {
  return write(name, "#define PATTERN \"" + pattern + "\"\n#include \"" + row_patterns() + "\"\n");
}

// One that gives argmin's answer for a single element, after `text`.
std::string one_element_solution(const std::string& text, const std::string& name = "mine.cu") {
  return write(name, text + R"(
#include <kjudge/solution.h>
int kj_run(const kj_call* call) { return cudaMemset(call->outputs[0].data, 0, 8) == cudaSuccess ? KJ_OK : KJ_ERROR; }
)");
}

class Counted : public Emulated {};

TEST_F(Counted, CountersAreThoseOfOneCallAndNoneOfTheHarnesssCopies) {
  const Ran ran = count_pattern("coalesced");
  ASSERT_TRUE(ran.all_pass()) << ran;
  EXPECT_EQ(schema_errors(ran.report), "");
  for (const auto& [name, count] : std::map<std::string, int>{{"global_load_requests", 64 * 8},
                                                              {"global_load_sectors", 64 * 32},
                                                              {"least_load_sectors", 64 * 32},
                                                              {"global_store_sectors", 64},
                                                              {"least_store_sectors", 16},
                                                              {"shared_bank_conflicts", 0},
                                                              {"launches", 1},
                                                              {"copied_bytes", 0}})
    EXPECT_EQ(ran.first("counters/" + name), std::to_string(count)) << name;
  EXPECT_CONTAINS(ran.out, line_marked("load"));
  EXPECT_EQ(count_pattern("chunked").first("counters/global_load_sectors"),
            std::to_string(64 * 256));
}

TEST_F(Counted, CountersAreInEveryViewOfAStoredReportWithFileNamesAsText) {
  std::string text = count_pattern("unpadded").report.text();
  const std::string name = "row_patterns.cu";
  for (std::size_t at = 0; (at = text.find(name, at)) != std::string::npos;)
    text.replace(at, name.size(), "<b>|.cu");
  write("stored.json", text);
  const std::string line = line_marked("tile").substr(name.size());
  for (const auto& [format, shown] :
       Environment{{"table", "<b>|.cu"}, {"markdown", "\\|.cu"}, {"html", "&lt;b&gt;|.cu"}}) {
    const Ran ran = shell("kjudge report stored.json --format " + format);
    EXPECT_CONTAINS(ran.out, shown + line);
    EXPECT_CONTAINS(ran.out, std::to_string(2 * 8 * 32 * 31));
    EXPECT_EQ(ran.out.find("<b>") != std::string::npos, format == "table") << ran;
  }
  EXPECT_EQ(Node::parse(shell("kjudge report stored.json --format json").out)["results"].text(),
            Node::parse(text)["results"].text());
}

TEST_F(Counted, TheOptionTakesTheBenchmarksScaledDown) {
  const Ran ran = kjudge({"check", "argmin", "--counters", "--max-work", "20000"});
  EXPECT_TRUE(ran.all_pass()) << ran;
  for (const Node& result : ran.results()) {
    EXPECT_TRUE(result["benchmark"].exists()) << result.text();
    EXPECT_GE(result["counters/global_load_sectors"].number(),
              result["counters/least_load_sectors"].number());
  }
  EXPECT_CONTAINS(ran.out, "4096x4096-dim1-scaled");
  EXPECT_TRUE(is_refused(kjudge({"check", "--counters", "--device", "cpu"}), "on the emulator"));
  EXPECT_TRUE(is_refused(kjudge({"check", "--counters", "--sanitize", "thread"}), "--sanitize"));
}

TEST_F(Counted, CountersAreSummedOverRanks) {
  SKIP_WITHOUT("mpi");
  const auto launches = [](const std::string& ranks) {
    const Ran ran = kjudge({"check", "distributed_irfft2", "--counters", "--filter", "^small",
                            "--solution", "cuda_baseline", "--ranks", ranks});
    EXPECT_TRUE(ran.all_pass()) << ran;
    return ran.report["results/0/counters/library_calls"].number() +
           ran.report["results/0/counters/launches"].number();
  };
  EXPECT_GE(launches("2"), 2 * launches("1"));
}

TEST_F(Counted, AbFailsUncoalescedLoadsAtTheirLineAndPassesTheReverse) {
  const std::string good = file_with_pattern("good.cu", "coalesced");
  const std::string bad = file_with_pattern("bad.cu", "chunked");
  const auto ab = [](const std::string& was, const std::string& is) {
    return kjudge({"ab", "argmin", was, is, "--device", "cuda-emulated", "--filter",
                   "^4096x4096-dim1$", "--max-work", "140000"});
  };
  const Ran worse = ab(good, bad);
  EXPECT_EQ(worse.status, 1) << worse;
  EXPECT_EQ(schema_errors(worse.report), "");
  EXPECT_EQ(worse.report["comparisons/0/outcome"].text(), "worse");
  EXPECT_EQ(worse.report["comparisons/0/case"].text(), "4096x4096-dim1-scaled");
  EXPECT_EQ(worse.report["comparisons/0/counters/0/where"].text(), line_marked("load"));
  EXPECT_FALSE(worse.report["comparisons/0/ratio"].exists()) << "that is a ratio of times";
  EXPECT_CONTAINS(worse.out, line_marked("load"));
  const Ran better = ab(bad, good);
  EXPECT_EQ(better.status, 0) << better;
  EXPECT_EQ(better.report["comparisons/0/outcome"].text(), "better");

  const std::string loop = "int lane = 16; lane > 0; lane /= 2";
  std::string text = "#define PATTERN \"coalesced\"\n" + read(row_patterns());
  text.replace(text.find(loop), loop.size(), "int lane = 1; lane < 32; lane *= 2");
  const Ran rewritten = ab(good, write("rewritten.cu", text));
  EXPECT_EQ(rewritten.status, 0) << rewritten;
  EXPECT_EQ(rewritten.report["comparisons/0/outcome"].text(), "same");
  EXPECT_FALSE(rewritten.report["comparisons/0/note"].exists()) << "the code is not identical";
}

TEST_F(Counted, StagingPassesAndBankConflictsFail) {
  const Ran staged = compare_patterns("chunked", "padded");
  EXPECT_EQ(staged.status, 0) << staged;
  EXPECT_EQ(staged.report["comparisons/0/outcome"].text(), "better");
  const Ran conflicts = compare_patterns("padded", "unpadded");
  EXPECT_EQ(conflicts.status, 1) << conflicts;
  EXPECT_CONTAINS(conflicts.report["comparisons/0/note"].text(),
                  "shared_bank_conflicts rose from 0 to 15872 at " + line_marked("tile"));
  const Ran traded = compare_patterns("chunked", "unpadded");
  EXPECT_EQ(traded.status, 3) << traded;
  EXPECT_CONTAINS(traded.out, "the counters disagree");
  EXPECT_EQ(compare_patterns("coalesced", "chunked", {"--threshold", "800%"}).status, 0);
}

class WithNvcc : public Emulated {
 protected:
  void SetUp() override {
    Emulated::SetUp();
    SKIP_WITHOUT("nvcc");
  }
};

TEST_F(WithNvcc, RegistersAreReportedInTheSandboxToo) {
  SKIP_WITHOUT("sandbox");
  const Ran ran = count_pattern("padded", {"--sandbox", "--env", "PATTERN", "--flags", "-Wall"});
  ASSERT_TRUE(ran.all_pass()) << ran;
  EXPECT_EQ(ran.first("counters/barriers"), "32");
  const std::vector<Node> kernels = ran.report["solutions/0/kernels"].items();
  ASSERT_EQ(kernels.size(), 2U) << ran;
  for (const Node& kernel : kernels) EXPECT_GT(kernel["registers"].number(), 0);
}

TEST_F(WithNvcc, AbFailsAKernelThatNowSpills) {
  const auto with_bounds = [](const std::string& name, const std::string& bounds) {
    return one_element_solution(
        "__global__ void __launch_bounds__(" + bounds + R"() many(float* x) {
  float held[64];
#pragma unroll
  for (int i = 0; i < 64; ++i) held[i] = x[threadIdx.x + 1024 * i];
  __syncthreads();
#pragma unroll
  for (int i = 0; i < 64; ++i) x[threadIdx.x + 1024 * i + 1] = held[i];
})",
        name);
  };
  const Ran ran =
      kjudge({"ab", "argmin", with_bounds("old.cu", "256"), with_bounds("new.cu", "1024, 2"),
              "--device", "cuda-emulated", "--case", argmin_case("[1]")});
  EXPECT_EQ(ran.status, 1) << ran;
  EXPECT_EQ(ran.report["comparisons/0/outcome"].text(), "same");
  EXPECT_EQ(ran.report["comparisons/1/outcome"].text(), "worse");
  EXPECT_EQ(ran.report["comparisons/1/counters/0/name"].text(), "spill_bytes");
  EXPECT_EQ(ran.report["comparisons/1/counters/0/where"].text(), "many(float*)");
}

TEST_F(WithNvcc, WhatOnlyItRejectsIsACompileErrorUnlessItIsMissingOrBroken) {
  const std::string mine = one_element_solution(
      "int on_host() { return 0; }\n__global__ void kernel(int* out) { *out = on_host(); }");
  const Ran ran = check_emulated(mine, argmin_case("[1]"));
  EXPECT_EQ(ran.first("verdict"), "compile_error") << ran;
  EXPECT_CONTAINS(ran.first("cause"), "mine.cu(2): error: calling a __host__ function");

  const std::string broken = write("nvcc", R"(#!/bin/sh
[ "$1" = --version ] && exec echo "Cuda compilation tools, release 9.0"
echo "nvcc fatal: Value 'c++20' is not defined for option 'std'"; exit 1
)");
  fs::permissions(broken, fs::perms::owner_all);
  for (const std::string& nvcc : Words{"none", broken}) {
    const Ran without = check_emulated(mine, argmin_case("[1]"), {{"CUDACXX", nvcc}});
    EXPECT_TRUE(without.all_pass()) << without;
  }
}

TEST_F(WithNvcc, WhatOnlyTheEmulatorRejectsIsNoFault) {
  const Ran ran =
      check_emulated(one_element_solution("#ifdef KJ_CUDA_EMULATED\nint number = nullptr;\n#endif"),
                     argmin_case("[1]"));
  EXPECT_EQ(ran.first("verdict"), "skipped") << ran;
  EXPECT_CONTAINS(ran.first("cause"), "mine.cu:2:");
  EXPECT_EQ(check_emulated(one_element_solution("int number = nullptr;"), argmin_case("[1]"))
                .first("verdict"),
            "compile_error");
}

}  // namespace
}  // namespace kj::test

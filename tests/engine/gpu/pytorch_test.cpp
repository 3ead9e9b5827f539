// Python solutions, PyTorch extensions and Triton on the emulator.
#include <algorithm>

#include "base/system/paths.hpp"
#include "engine/gpu/support.hpp"

namespace kj::test {
namespace {

class EmulatedPyTorch : public Emulated {
 protected:
  void SetUp() override {
    SKIP_WITHOUT("torch");
    Emulated::SetUp();
  }

  static std::string file(const std::string& name) {
    return source("tests/solutions/cuda/pytorch/" + name);
  }

  static Ran check(const std::string& solution, const Environment& environment = {},
                   const Words& more = {}) {
    return check_emulated(solution, argmin_case("[40, 7]", R"("dim": 1)"), environment, more);
  }

  // "NAME:LINE: " of the line that ends in `comment`.
  static std::string place(const std::string& name, const std::string& comment) {
    const std::string text = read(file(name));
    const auto before = std::string_view(text).substr(0, text.find(comment + "\n"));
    return name + ":" + std::to_string(std::ranges::count(before, '\n') + 1) + ": ";
  }

  struct Planted {
    std::string fault, verdict, cause;
  };
  static void expect_caught(const std::string& name, const std::vector<Planted>& faults,
                            Environment environment = {}) {
    for (const auto& [fault, verdict, cause] : faults) {
      environment["FAULT"] = fault;
      const Ran ran = check(file(name), environment);
      EXPECT_EQ(ran.first("verdict"), verdict) << fault << ran;
      EXPECT_CONTAINS(ran.first("cause"), cause) << fault;
    }
  }
};

TEST_F(EmulatedPyTorch, LoadInlineRunsUneditedAndItsBugsAreFound) {
  const Ran ran = check(file("inline.py"));
  ASSERT_TRUE(ran.all_pass()) << ran;
  EXPECT_EQ(ran.first("device"), "cuda-emulated");
  EXPECT_EQ(ran.first("work/kernels/0/name"), "rows");
  EXPECT_EQ(ran.first("work/library_calls/0/name"), "aten::add");
  EXPECT_FALSE(ran.report["marks"].exists());
  const Ran decoy = check(file("inline.py"), {{"FAULT", "decoy"}});
  EXPECT_EQ(decoy.report["marks/0"].text(), "inline on argmin: the answer comes from aten::argmin");
  const std::string store = place("inline.py", "// writes");
  expect_caught(
      "inline.py",
      {{"short", "crash", store + "out of bounds in global memory: a write at byte 312"},
       {"host", "crash", store},
       {"peek", "crash", "host code dereferenced a device pointer"},
       {"unwritten", "wrong_answer", ""},
       {"no-wait", "crash", place("inline.py", "// reads")},
       {"mixed", "crash", "on the same device"},
       {"input", "violation", "aten::mul_"},
       {"graph", "skipped", place("inline.py", "# captures") + "a CUDA graph can't be emulated"}});
}

TEST_F(EmulatedPyTorch, ACuFileOnTensorsIsASolutionInTheSandboxToo) {
  const Ran ran = check(file("rows.cu"), {}, has_part("sandbox") ? Words{"--sandbox"} : Words{});
  EXPECT_TRUE(ran.all_pass()) << ran;
  EXPECT_EQ(ran.first("device"), "cuda-emulated");
}

TEST_F(EmulatedPyTorch, AByteOrderMarkDoesNotHideTheFirstInclude) {
  const Ran ran = check(write("mine.cu",
                              "\xef\xbb\xbf#include <torch/types.h>\r\nat::Tensor "
                              "forward(at::Tensor x) { return at::argmin(x); }\r\n"));
  EXPECT_NE(ran.first("verdict"), "compile_error") << ran;
  EXPECT_EQ(ran.first("device"), "cuda-emulated");
}

TEST_F(EmulatedPyTorch, WrongSourceIsToldFromSourceThatNeedsAGpu) {
  const auto with = [](const std::string& statement) {
    return check(write("mine.cu",
                       "#include <ATen/cuda/CUDAContext.h>\n#include <torch/types.h>\n"
                       "at::Tensor forward(at::Tensor x) {\n" +
                           statement + "\nreturn x; }\n"));
  };
  const Ran wrong = with("undeclared();");
  EXPECT_EQ(wrong.first("verdict"), "compile_error") << wrong;
  EXPECT_CONTAINS(wrong.first("cause"), "mine.cu:4:");
  const Ran lacking = with("at::cuda::getCurrentCUDASparseHandle();");
  EXPECT_EQ(lacking.first("verdict"), "skipped") << lacking;
  EXPECT_CONTAINS(lacking.first("cause"), "mine.cu:4: PyTorch's getCurrentCUDASparseHandle");
}

TEST_F(EmulatedPyTorch, OperatorsGiveTheCpusAnswers) {
  const Ran ran = check(file("operators.py"));
  EXPECT_TRUE(ran.all_pass()) << ran;
}

TEST_F(EmulatedPyTorch, ASolutionThatUsesCudaUnannouncedIsToldWhatToSay) {
  const Ran ran =
      kjudge({"check", "--case", argmin_case("[4]"), "--solution",
              write("mine.py", "def solution(x):\n    return x.cuda().argmin().cpu()\n")},
             {{"CUDA_VISIBLE_DEVICES", "-1"}});
  EXPECT_EQ(ran.first("verdict"), "skipped") << ran;
  EXPECT_CONTAINS(ran.first("cause"), R"(must say DEVICE = "cuda")");
}

TEST_F(EmulatedPyTorch, TritonRunsInItsInterpreterAndIsLabelledSo) {
  const fs::path packages = user_cache_folder() / "triton";  // .ci/run installs it.
  SKIP_UNLESS("triton", fs::exists(packages / "triton"));
  const Environment environment{{"PYTHONPATH", packages}};
  const Ran ran = check(file("triton_rows.py"), environment);
  ASSERT_TRUE(ran.all_pass()) << ran;
  EXPECT_CONTAINS(ran.first("notes"), "Triton's interpreter");
  EXPECT_CONTAINS(ran.out, "Triton's interpreter");
  EXPECT_EQ(ran.first("work/kernels"), R"([{"launches":1,"name":"rows"}])");
  EXPECT_EQ(ran.first("work/library_calls"), "[]");
  expect_caught("triton_rows.py",
                {{"mask", "crash",
                  place("triton_rows.py", "# reads") +
                      "out of bounds in global memory: a read at byte 1120 of a buffer of 1120"},
                 {"greatest", "wrong_answer", ""},
                 {"bfloat16", "skipped", place("triton_rows.py", "# adds")}},
                environment);
}

}  // namespace
}  // namespace kj::test

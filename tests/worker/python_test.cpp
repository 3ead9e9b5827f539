// Python solutions, under the same rules as compiled ones.
#include "base/system/paths.hpp"
#include "base/system/text.hpp"
#include "catalog/toolchain/build.hpp"
#include "kjudge/problem.hpp"
#include "support/fixtures.hpp"
#include "support/schema.hpp"

namespace kj::test {
namespace {

// A transposed float32 matrix along dim 0, with keepdim.
std::string matrix_case() {
  return write(
      "case.json",
      R"({"problem": "argmin", "attrs": {"dim": 0, "keepdim": true}, "inputs": [{"dtype": "float32", "shape": [5, 3, 4], "strides": [1, 20, 5]}]})");
}

// Each body is that of a NumPy solution, since NumPy is quick to import.
Ran check_bodies(const std::map<std::string, std::string>& bodies, const Words& more = {}) {
  Words arguments{"check", "--case", matrix_case()};
  for (const auto& [name, body] : bodies)
    arguments.insert(arguments.end(),
                     {"--solution", write(name + ".py", "import numpy as np\n" + body + "\n")});
  arguments.insert(arguments.end(), more.begin(), more.end());
  return kjudge(arguments);
}

TEST(Python, MayReturnOrFillAndGetsOnlyTheKeywordsItAccepts) {
  SKIP_WITHOUT("numpy");
  const Ran ran = check_bodies({
      {"returns", "def solution(x, dim): return np.ascontiguousarray(x.argmin(dim)[None])"},
      {"fills", "def solution(x, *, dim, out): out[0] = x.argmin(dim)"},
      {"returns_out", "def solution(x, out):\n out[0] = x.argmin(0)\n return [out]"},
      {"numpy",
       "def solution(*tensors, **attrs):\n (x,) = tensors\n assert attrs == {'dim': 0, 'keepdim': "
       "True} and attrs['keepdim'] is True\n"
       " assert x.strides == (4, 80, 20) and not x.flags.owndata\n print('hello')\n return "
       "x.argmin(0)[None].copy()"},
  });
  EXPECT_TRUE(ran.all_pass()) << ran;
  EXPECT_FALSE(fs::exists(scratch() / "__pycache__"));
}

TEST(Python, MisdeedsGetTheirVerdicts) {
  SKIP_WITHOUT("numpy");
  const std::string start = "def solution(x):\n right = x.argmin(0)[None].copy()\n ";
  const std::map<std::string, Words> misdeeds{
      {"dtype",
       {start + "return right.astype('int32')", "wrong_answer", "has dtype int32, not int64"}},
      {"shape", {start + "return right[0]", "wrong_answer", "has shape [3, 4], not [1, 3, 4]"}},
      {"layout", {start + "return np.asfortranarray(right)", "wrong_answer", "wrong layout"}},
      {"values", {start + "return right + 1", "wrong_answer", "12 of 12 elements"}},
      {"nothing", {start + "pass", "wrong_answer", "is a NoneType"}},
      {"raises", {start + "return 1 / 0", "crash", "raises.py\", line 4, in solution"}},
      {"exits", {start + "raise SystemExit(0)", "crash", "SystemExit"}},
      {"writes", {start + "x[0] = 0", "violation", "read-only input"}},
      {"declines", {start + "raise NotImplementedError('only rows')", "unsupported", "only rows"}},
      {"syntax", {"def solution(:", "compile_error", "SyntaxError"}},
      {"unnamed", {"def other(x): pass", "compile_error", "does not define a function `solution`"}},
      {"imports",
       {"import a_package_that_is_absent", "skipped", "has no package a_package_that_is_absent"}},
  };
  std::map<std::string, std::string> bodies;
  for (const auto& [name, misdeed] : misdeeds) bodies[name] = misdeed[0];
  const Ran ran = check_bodies(bodies);
  for (const auto& [name, misdeed] : misdeeds) {
    const Node result = ran.results(name).at(0);
    EXPECT_EQ(result["verdict"].text(), misdeed[1]) << name << ": " << result["cause"].text();
    EXPECT_CONTAINS(result["cause"].text(), misdeed[2]);
  }
  EXPECT_EQ(schema_errors(ran.report), "");
}

TEST(Python, AViewOfAnInputIsNotACopy) {
  SKIP_WITHOUT("numpy");
  write(
      "case.json",
      R"({"problem": "channels_last_scatter", "attrs": {"chunks": 2}, "inputs": [{"dtype": "float32", "shape": [4, 3]}]})");
  write("views.py", "import numpy\ndef solution(x, chunks): return numpy.split(x, chunks)\n");
  const Ran ran = kjudge({"check", "--case", "case.json", "--solution", "views.py"});
  EXPECT_EQ(ran.first("verdict"), "violation") << ran;
  EXPECT_CONTAINS(ran.first("cause"), "view of an input");
}

TEST(Python, TorchTensorsKeepTheirStridesAndAreTimedBesideCompiledCode) {
  SKIP_WITHOUT("torch");
  write("mine.py",
        "import torch\ndef solution(x, dim, keepdim):\n assert x.stride() == (1, 20, 5) and "
        "torch.get_num_threads() == 1\n return x.argmin(dim, keepdim).contiguous()\n");
  const Ran ran =
      kjudge({"run", "--case", matrix_case(), "--solution", "mine.py", "--solution", "cpu",
              "--threads", "1", "--cache", "warm", "--workers", "2", "--rounds", "2"});
  ASSERT_TRUE(ran.all_pass()) << ran;
  EXPECT_EQ(ran.first("time/round"), ran.report["results/1/time/round"].text());
  EXPECT_EQ(ran.first("time/round"), "[0,1,2,3]");
}

TEST(Python, WithoutThePackageAPeerIsSkippedUnlessItIsRequired) {
  SKIP_WITHOUT("python");
  const std::string python =
      kjudge({"check", "--case", matrix_case(), "--solution", "numpy_argmin"})
          .report["solutions/0/interpreter"]
          .text();
  // -S leaves out site-packages.
  fs::permissions(write("bare", "#!/bin/sh\nunset PYTHONPATH\nexec '" + python + "' -S \"$@\"\n"),
                  fs::perms::owner_all);
  Words arguments{"check",      "--case",      matrix_case(), "--python", "./bare",
                  "--solution", "torch_eager", "--solution",  "cpu"};
  const Ran ran = kjudge(arguments);
  EXPECT_EQ(ran.status, 0) << ran;
  EXPECT_EQ(ran.first("verdict"), "skipped");
  EXPECT_CONTAINS(ran.out, "run kjudge peers");
  arguments.insert(arguments.end(), {"--require", "torch"});
  EXPECT_EQ(kjudge(arguments).status, 3);
}

// Two file systems refuse a rename as the first Landlock does.
TEST(Python, WhereItCannotRenameBetweenFoldersItCopies) {
  SKIP_WITHOUT("python");
  write("move.py", R"(import os, pathlib, tempfile, kjudge_moves
kjudge_moves.move_by_copy()
with tempfile.TemporaryDirectory(dir="/dev/shm") as far:
    os.mkdir(far + "/folder")
    for name in ("file", "folder/inner"):
        pathlib.Path(far, name).write_text(name)
    os.replace(far + "/file", "moved/file")
    os.rename(far + "/folder", "moved/folder")
    print(os.listdir(far), sorted(os.listdir("moved")), open("moved/file").read(), os.listdir("moved/folder"))
)");
  write("moved/file", "old");
  const Ran ran = shell("PYTHONPATH=" + shell_word(built("lib/kjudge/python")) + " " +
                        shell_word(find_python("")->string()) + " -B move.py");
  EXPECT_EQ(ran.out, "[] ['file', 'folder'] file ['inner']\n") << ran;
}

class CompiledPeer : public testing::TestWithParam<std::string> {};

// For the CPU, since PyTorch cannot use the emulator.
TEST_P(CompiledPeer, IsRightOnTheGpuSuitesBenchmarks) {
  if (is_sanitized) GTEST_SKIP() << "the plain build runs these";
  SKIP_WITHOUT("torch");
  shell("cp -r " + shell_word(source("solutions/" + GetParam())) +
        " peer; sed -i '/^DEVICE/d' peer/*.py");
  const Ran ran =
      kjudge({"check", GetParam(), "--solution", "peer/torch_cuda_compile.py", "--suite", "gpu",
              "--filter", "^gpu-", "--max-bytes", "256K", "--ranks", "1", "--timeout", "600"},
             {{"TORCHINDUCTOR_CACHE_DIR", user_cache_folder() / "test-inductor"}});
  EXPECT_TRUE(ran.all_pass()) << ran;
}

INSTANTIATE_TEST_SUITE_P(Problem, CompiledPeer,
                         testing::Values("argmin", "cdist_backward", "channels_last_gather",
                                         "channels_last_scatter", "distributed_irfft2",
                                         "mvn_log_prob"),
                         [](const auto& named) { return named.param; });

TEST(Python, TheJaxPeersAreRightOnTheBenchmarksAndTheReportNamesTheVersions) {
  if (is_sanitized) GTEST_SKIP() << "the plain build runs these";
  SKIP_WITHOUT("torch");
  for (const char* problem : {"argmin", "cdist_backward", "mvn_log_prob"}) {
    const Ran ran = kjudge({"check", problem, "--solution", "jax_jit", "--filter", "^[0-9]+x|^17-",
                            "--max-bytes", "128K", "--seed", "1"});
    SKIP_UNLESS("jax", ran.count("skipped") == 0);
    EXPECT_TRUE(ran.all_pass()) << ran;
    EXPECT_CONTAINS(ran.report["solutions/0/versions"].text(), ", PyTorch 2.");
  }
}

TEST(Python, APeersFailureFailsTheRunOnlyIfThePeerWasNamed) {
  // An interpreter that dies at once fails every Python peer.
  Words arguments{"check", "--case", matrix_case(), "--python", "/bin/false"};
  const Ran all = kjudge(arguments);
  EXPECT_EQ(all.status, 0) << all;
  EXPECT_EQ(all.count("crash", "torch_eager"), 1);
  arguments.insert(arguments.end(), {"--solution", "torch_eager", "--solution", "cpu"});
  EXPECT_EQ(kjudge(arguments).status, 1);
}

}  // namespace
}  // namespace kj::test

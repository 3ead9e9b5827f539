// Python solutions that compile in their calls.
#include "base/system/text.hpp"
#include "support/fixtures.hpp"
#include "support/schema.hpp"

namespace kj::test {
namespace {

// `first` runs before each call's work.
std::string argmin_after(const std::string& name, const std::string& first) {
  return write(name + ".py",
               "import functools, os, pathlib, time, numpy as np\nonce = "
               "functools.cache(time.sleep)\ndef solution(x):\n " +
                   first + "\n return np.array(x.argmin())\n");
}

TEST(Compiling, HasALimitOfItsOwnAndIsInNoSample) {
  SKIP_WITHOUT("numpy");
  const Ran ran = kjudge({"run", "--case", vectors({7}), "--timeout", "0.5", "--compile-timeout",
                          "3", "--threads", "1", "--workers", "2", "--rounds", "1", "--solution",
                          argmin_after("late", "once(1.5)"), "--solution",
                          argmin_after("slow", "time.sleep(1)"), "--solution",
                          argmin_after("hangs", "time.sleep(99)")});
  const Node late = ran.results("late").at(0);
  ASSERT_EQ(late["verdict"].text(), "pass") << ran;
  EXPECT_GE(late["compile_s"].number(), 1);
  EXPECT_TRUE(late["time/median_s"].exists());
  EXPECT_CONTAINS(ran.out, "compiling in its first calls");
  EXPECT_CONTAINS(ran.results("slow").at(0)["cause"].text(), "2 calls within 1 s (see --timeout)");
  EXPECT_CONTAINS(ran.results("hangs").at(0)["cause"].text(), "--compile-timeout");
  EXPECT_EQ(schema_errors(ran.report), "");
}

TEST(Compiling, CachesLastAndAreApartAndStaleLocksGo) {
  SKIP_WITHOUT("numpy");
  SKIP_WITHOUT("sandbox");
  const std::string count_runs =
      R"(folder = pathlib.Path(os.environ["TORCH_EXTENSIONS_DIR"], "kernel")
 if not hasattr(solution, "seen"):
  folder.mkdir(parents=True, exist_ok=True)
  open(folder / "lock", "x")
  open(folder / "runs", "a").write(".")
  solution.seen = print("runs:", (folder / "runs").read_text()))";
  const auto runs_of = [&](const std::string& name, Words more) {
    append(more,
           {"--case", vectors({7}), "--show-output", "--solution", argmin_after(name, count_runs)});
    more.insert(more.begin(), "check");
    const Ran ran = kjudge(more, {{"KJUDGE_CACHE", scratch() / "cache"}});
    EXPECT_TRUE(ran.all_pass()) << ran;
    return field(ran.err, "runs");
  };
  EXPECT_EQ(runs_of("one", {}), ".");
  EXPECT_EQ(runs_of("one", {}), "..");
  EXPECT_EQ(runs_of("other", {}), ".");
  EXPECT_EQ(runs_of("one", {"--sandbox"}), ".");
  EXPECT_EQ(runs_of("one", {"--sandbox"}), "..");
}

TEST(Compiling, NoTimedShapeGetsCodeThatWentDynamic) {
  if (is_sanitized) GTEST_SKIP() << "the plain build runs this";
  SKIP_WITHOUT("torch");
  write("static.py", R"(import torch
def backend(graph, inputs):
    assert not any(isinstance(one, torch.SymInt) for one in inputs)
    return graph
@torch.compile(backend=backend)
def solution(x): return x.argmin()
)");
  const Ran ran = kjudge({"run", "--case", vectors({7, 9, 11}), "--solution", "static.py",
                          "--threads", "1", "--workers", "2", "--rounds", "1"});
  EXPECT_TRUE(ran.all_pass()) << ran;
}

TEST(Compiling, TorchCompileWorksInTheSandbox) {
  if (is_sanitized) GTEST_SKIP() << "the plain build runs this";
  SKIP_WITHOUT("torch");
  SKIP_WITHOUT("sandbox");
  write("compiled.py", "import torch\n@torch.compile\ndef solution(x): return (2 * x).argmin()\n");
  const Ran ran =
      kjudge({"check", "--case", vectors({70}), "--solution", "compiled.py", "--sandbox"});
  EXPECT_TRUE(ran.all_pass()) << ran;
  EXPECT_TRUE(ran.report["results/0/compile_s"].exists());
}

}  // namespace
}  // namespace kj::test

// Derived bounds, on honest and mistaken kernels.
#include "base/system/credentials.hpp"
#include "base/system/text.hpp"
#include "catalog/toolchain/build.hpp"
#include "support/fixtures.hpp"

namespace kj::test {
namespace {

// The manual's figures come from all the functions, on ten seeds.
TEST(DerivedBounds, PassHonestKernelsAndFailMistakes) {
  SKIP_WITHOUT("torch");
  const Ran ran =
      shell(shell_command({find_python("").value_or(""), source("tools/measure_bounds.py"),
                           built(""), "--seeds", "1", "--random-cases", "4", "--only",
                           "^(attention_fp16|layer_norm|quantise_int8|scaled_product_fp8)$"}));
  EXPECT_EQ(ran.status, 0) << ran;
  EXPECT_CONTAINS(ran.out, "kjudge: rejected 0 of 8 honest kernels and 12 of 12 mistakes");
}

TEST(DerivedBounds, HoldPyTorchsOwnResultForEveryFunction) {
  SKIP_WITHOUT("torch");
  const Ran ran =
      shell(shell_command({find_python("").value_or(""), "-B",
                           source("tests/bounds/derive_each.py"), built("lib/kjudge/python")}));
  EXPECT_EQ(ran.status, 0) << ran;
}

const std::string numpy_product = R"(import numpy as np
CASES = [[(40, 512), (512, 56)]]
def reference(a, b): return np.asarray(a) @ b
)";

Ran check_product(const std::map<std::string, std::string>& bodies, const Words& more) {
  write("product.py", numpy_product);
  Words arguments{"check", "product", "--problems-dir", ".", "--random-cases", "5"};
  for (const auto& [name, body] : bodies) {
    append(arguments, {"--solution", write(name + ".py", R"(import numpy as np
def cut(x, bits): return ((x.copy().view(np.int32) + (1 << bits - 1)) >> bits << bits).view(np.float32)
def solution(a, b, out):
 )" + body + "\n")});
  }
  append(arguments, more);
  return kjudge(arguments);
}

TEST(DerivedBounds, AllowForTheStatedPrecisionAndNoLower) {
  SKIP_WITHOUT("numpy");
  const std::map<std::string, std::string> bodies{
      {"sequential", "out[...] = np.add.accumulate(a[:, :, None] * b, 1)[:, -1]"},
      {"tf32", "out[...] = cut(a, 13) @ cut(b, 13)"},
      {"bf16", "out[...] = cut(a, 16) @ cut(b, 16)"},
      {"zeros", "out[...] = 0"}};
  const auto failing = [&](const Words& more) {
    const Ran ran = check_product(bodies, more);
    Words names;
    for (const auto& [name, body] : bodies) {
      if (ran.count("pass", name) < std::ssize(ran.results(name))) names.push_back(name);
    }
    return join(names, " ");
  };
  EXPECT_EQ(failing({}), "bf16 tf32 zeros");
  EXPECT_EQ(failing({"--precision", "tf32"}), "bf16 zeros");
  EXPECT_EQ(failing({"--precision", "bf16"}), "zeros");
}

TEST(Diagnosis, SaysWhatTheErrorLooksLike) {
  SKIP_WITHOUT("numpy");
  const std::string right = "out[...] = a @ b\n ";
  const std::map<std::string, Words> mistakes{
      {"tf32", {"out[...] = cut(a, 13) @ cut(b, 13)", "consistent with TF32 or float16 inputs"}},
      {"bf16", {"out[...] = cut(a, 16) @ cut(b, 16)", "consistent with bfloat16 inputs"}},
      {"rows", {right + "out[-3:] += 1", "wrong; all are in the last 3 rows"}},
      {"edge", {right + "out[:, 15::16] *= 2", "tile's edge, in the last column of every 16"}},
      {"block",
       {right + "out[8:12, 20:28] = 0",
        "in the 4 rows from 8 and in the 8 columns from 20; all are 0"}},
      {"unwritten",
       {"out[:-1] = a[:-1] @ b",
        "in the last row; all still hold the poison, so they were never written"}},
      {"scaled", {"out[...] = 2 * a @ b", "2240 of 2240 elements of output 0 are wrong"}}};
  std::map<std::string, std::string> bodies;
  for (const auto& [name, mistake] : mistakes) bodies[name] = mistake[0];
  const Ran ran = check_product(bodies, {"--filter", "^40x512"});
  for (const auto& [name, mistake] : mistakes)
    EXPECT_CONTAINS(ran.results(name).at(0)["cause"].text(), mistake[1]) << name;
  EXPECT_EQ(ran.results("scaled").at(0)["cause"].text(), mistakes.at("scaled")[1]);
}

// The reference notes each run on the one case's shape.
TEST(DerivedBounds, TakeTwentyRunsForACaseAndTwoForARound) {
  SKIP_WITHOUT("numpy");
  write("squares.py", R"(import numpy as np
CASES = [[(30, 50)]]
def reference(x):
    if x.shape == (33, 77) and x.dtype == np.float64:
        open("runs", "a").write(".")
    return (x * x).sum(1)
)");
  write("case.json", R"({"inputs": [{"dtype": "float32", "shape": [33, 77], "fill": "sparse"}]})");
  const auto runs_of = [](Words arguments) {
    append(arguments, {"squares", "--problems-dir", ".", "--case", "case.json", "--threads", "1"});
    write("runs", "");
    const Ran ran = kjudge(arguments);
    EXPECT_TRUE(ran.all_pass()) << ran;
    return std::ssize(read(scratch() / "runs"));
  };
  EXPECT_EQ(runs_of({"check"}), 19);
  EXPECT_EQ(runs_of({"run", "--workers", "2", "--rounds", "6"}) -
                runs_of({"run", "--workers", "2", "--rounds", "1"}),
            2 * 10);
}

TEST(Tolerances, DecideWhereTheyAreGivenYetAMissingMaximumShows) {
  SKIP_WITHOUT("numpy");
  write("softmax.py", R"(import numpy as np
TOLERANCES = {"float32": (1e-2, 1e-2)}
CASES = [[(20, 30)]]
def reference(x):
    terms = np.exp(x - x.max(1, keepdims=True))
    return terms / terms.sum(1, keepdims=True)
)");
  write("coarse.py",
        "import numpy as np\nfrom softmax import reference\ndef solution(x, out): out[...] = "
        "reference(x.astype(np.float16).astype(np.float32))\n");
  write("no_max.py",
        "import numpy as np\ndef solution(x, out): out[...] = np.exp(x) / np.exp(x).sum(1, "
        "keepdims=True)\n");
  const Ran ran = kjudge({"check", "softmax", "--problems-dir", ".", "--solution", "coarse.py",
                          "--solution", "no_max.py"});
  EXPECT_EQ(ran.count("pass", "coarse"), std::ssize(ran.results("coarse"))) << ran;
  EXPECT_GT(ran.count("wrong_answer", "no_max"), 0);
}

}  // namespace
}  // namespace kj::test

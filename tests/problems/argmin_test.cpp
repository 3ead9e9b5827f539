// argmin's own tests: what it refuses, what its cases catch, and each path of the tuned solution.
#include <gtest/gtest.h>

#include "support/kjudge.hpp"

namespace kj::test {
namespace {

std::string case_line(const std::string& name, const std::string& attrs,
                      const std::string& inputs) {
  return R"({"problem": "argmin", "name": ")" + name + R"(", "attrs": {)" + attrs +
         R"(}, "inputs": [)" + inputs + "]}\n";
}

std::string input(const std::string& dtype, const std::string& shape,
                  const std::string& more = "") {
  return R"({"dtype": ")" + dtype + R"(", "shape": )" + shape + more + "}";
}

TEST(Argmin, RefusesInvalidCasesAndNamesTheCause) {
  struct Invalid {
    std::string attrs, inputs, cause;
  };
  const std::string matrix = input("float32", "[2, 3]");
  const std::vector<Invalid> cases{
      {R"("dim": 2)", matrix, "dim 2 is out of range for a 2-d input (use -2..1)"},
      {R"("dim": -3)", matrix, "dim -3 is out of range"},
      {R"("dim": 1)", input("float32", "[]"), "dim 1 is out of range for a 0-d input"},
      {R"("dim": 0)", input("float32", "[0, 3]"), "dim 0 is empty"},
      {"", input("float32", "[0, 3]"), "an empty input has no minimum"},
      {"", input("bool", "[3]"), "does not take dtype bool"},
      {"", input("uint32", "[3]"), "does not take dtype uint32"},
      {"", input("complex64", "[3]"), "does not take dtype complex64"},
      {"", matrix + ", " + matrix, "takes 1 input, not 2"},
  };
  for (const auto& [attrs, inputs, cause] : cases) {
    const Ran run =
        kjudge({"check", "--case", write("bad.jsonl", case_line("bad", attrs, inputs))});
    EXPECT_EQ(run.status, 2) << run;
    EXPECT_CONTAINS(run.err, "bad.jsonl:1");
    EXPECT_CONTAINS(run.err, cause);
  }
}

Ran check_mistake(const std::string& mistake, const std::string& case_names) {
  return kjudge({"check", "argmin", "--solution", source("tests/solutions/argmin/mistaken.cpp"),
                 "--filter", "^(" + case_names + ")$", "--seed", "1"},
                {{"VARIANT", mistake}});
}

TEST(Argmin, EachPlausibleMistakeFailsABuiltInCase) {
  const std::map<std::string, std::string> caught_by{
      {"last_tie_wins", "first-tie-wins"},     {"nan_skipped", "first-nan-wins"},
      {"remainder_dropped", "rows-of-17"},     {"strides_ignored", "flat-index-of-transposed"},
      {"short_index", "index-beyond-16-bits"}, {"float_index", "index-beyond-24-bits"}};
  std::string case_names;
  for (const auto& [mistake, case_name] : caught_by) {
    const Ran run = check_mistake(mistake, case_name);
    EXPECT_EQ(run.status, 1) << mistake << run;
    EXPECT_EQ(run.count("wrong_answer"), 1) << mistake << run;
    case_names += (case_names.empty() ? "" : "|") + case_name;
  }
  const Ran control = check_mistake("none", case_names);
  EXPECT_EQ(control.count("pass"), std::ssize(caught_by)) << control;
}

// Layouts that take the tuned solution down paths which random cases are too small or too regular
// to reach often.
TEST(Argmin, CpuIsRightOnEveryPathOfItsPlan) {
  struct Layout {
    std::string name, dtype, shape, strides, attrs;
  };
  const std::string dim0 = R"("dim": 0)";
  const std::string dim1 = R"("dim": 1)";
  const std::vector<Layout> layouts{
      {"rows-past-the-cache", "int8", "[1048640, 2]", "[2, 1]", dim1},
      {"columns-past-the-cache", "int8", "[2, 1048640]", "[1048640, 1]", dim0},
      {"rows-left-over", "bfloat16", "[7, 40001]", "[40001, 1]", dim1},
      {"columns-cut-along", "uint8", "[1031, 701]", "[701, 1]", dim0},
      {"folded", "float16", "[100003, 3]", "[3, 1]", dim0},
      {"folded-overlapping", "int16", "[572, 9]", "[2, 2]", dim0},
      {"folded-gaps-at-full-width", "float16", "[9, 8190]", "[24571, 3]", dim0},
      {"packed-rows-in-parts", "float64", "[3, 2500]", "[12501, 5]", dim1},
      {"packed-columns-in-parts", "int64", "[70, 300]", "[1501, 5]", dim0},
      {"tiny-panels", "int32", "[3001, 4, 3]", "[12, 3, 1]", dim1},
      {"narrow-bytes", "uint8", "[1003, 256, 13]", "[3328, 13, 1]", dim1},
      {"narrow-halves", "float16", "[5, 333, 7, 50]", "[120000, 357, 51, 1]", R"("dim": 2)"},
      {"narrow-doubles", "float64", "[9001, 3, 2]", "[6, 2, 1]", dim1},
      {"narrow-rearranged", "float32", "[5, 9, 4001]", "[1, 5, 45]", dim1},
      {"short-rows-past-the-cache", "float16", "[700, 3, 192]", "[576, 192, 1]", dim1},
      {"transposed-output", "float32", "[131, 5, 257]", "[5, 1, 655]", dim1},
      {"repeated-output", "float32", "[40, 33, 70, 9]", "[33, 1, 0, 1320]", dim1},
      {"all-of-permuted", "int8", "[61, 67, 71]", "[1, 4331, 61]", ""},
  };
  std::string cases;
  for (const auto& [name, dtype, shape, strides, attrs] : layouts) {
    cases += case_line(name, attrs,
                       input(dtype, shape, R"(, "fill": "planted", "strides": )" + strides));
  }
  const Ran run = kjudge(
      {"check", "--case", write("layouts.jsonl", cases), "--solution", "cpu", "--threads", "1,3"});
  EXPECT_EQ(run.count("pass"), 2 * std::ssize(layouts)) << run;
}

}  // namespace
}  // namespace kj::test

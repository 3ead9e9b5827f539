// An evaluation's scores, and its views.
#include <gtest/gtest.h>

#include "model/reports/eval_scores.hpp"
#include "report/views/failure_reasons.hpp"
#include "report/views/formats.hpp"
#include "support/evaluations.hpp"
#include "support/schema.hpp"

namespace kj::test {
namespace {

// A letter for each solution: c is correct, and w is wrong.
EvalProblem problem_with(const std::string& letters, double speedup = 0, int first_sample = 0) {
  EvalProblem problem;
  for (const char letter : letters)
    problem.solutions.push_back({.sample = first_sample++,
                                 .verdict = letter == 'c' ? Verdict::pass : Verdict::wrong_answer,
                                 .speedup = speedup});
  return problem;
}

TEST(Evaluation, FastPIsAShareOfAllProblemsBySampleZeroAndStrictlyGreater) {
  const std::vector problems{problem_with("c", 1),  problem_with("cw", 2.5), problem_with("c"),
                             problem_with("wc", 9), problem_with("c", 9, 1), problem_with("")};
  EXPECT_DOUBLE_EQ(fast_share(problems, 0), 3.0 / 6);
  EXPECT_DOUBLE_EQ(fast_share(problems, 0.8), 2.0 / 6);
  EXPECT_DOUBLE_EQ(fast_share(problems, 1), 1.0 / 6);
  EXPECT_EQ(fast_shares(problems).size(), 6U);
  EXPECT_EQ(fast_shares(std::span(problems).subspan(2)).size(), 1U);
}

TEST(Evaluation, PassAtKIsTheUnbiasedEstimate) {
  const std::vector problems{problem_with("wcwcw"), problem_with("w"), problem_with("")};
  EXPECT_DOUBLE_EQ(pass_share(problems, 1), 0.4 / 2);
  EXPECT_DOUBLE_EQ(pass_share(problems, 2), (1 - 3.0 / 10) / 2);
  EXPECT_DOUBLE_EQ(pass_share(problems, 5), 1.0 / 2);
}

TEST(Evaluation, CausesThatDifferInNumbersAndPathsHaveOneReason) {
  const auto reason = [](Verdict verdict, const std::string& cause) {
    return reason_of({.verdict = verdict, .cause = cause});
  };
  EXPECT_EQ(reason(Verdict::crash, "a.cu:12: thread (3, 0, 0) read float32 at 0x7f10\nmore"),
            "FILE thread (N) read float32 at N");
  EXPECT_EQ(reason(Verdict::wrong_answer,
                   "3 of 9 elements of output 0 are wrong (on inputs from the fill 'huge')"),
            "wrong values on the fill 'huge'");
}

TEST(Evaluation, EveryFormatShowsItAndNamesStayText) {
  Report report = made_up_evaluation(250, 4);
  report.evaluation->problems[0].name = report.evaluation->problems[0].solutions[0].name =
      report.evaluation->problems[0].group = "<img src=x>\"\x1b[2J";
  const std::string json = render_as("json", {report});
  EXPECT_EQ(schema_errors(Node::parse(json)), "");
  EXPECT_EQ(to_json(parse_report(json, "report")), json);
  for (const std::string& format : format_names()) {
    const std::string text = render_as(format, {report});
    EXPECT_EQ(text.find('\x1b'), std::string::npos) << format;
    if (contains({"html", "svg"}, format)) {
      EXPECT_EQ(text.find("<img"), std::string::npos);
    }
    if (contains({"table", "markdown", "html"}, format)) {
      for (const char* part : {"fast_1.5", "pass@", "Where the two disagree", "could not be used"})
        EXPECT_CONTAINS(text, part) << format;
    }
  }
}

}  // namespace
}  // namespace kj::test

// JUnit XML: a test for each result, and for each case of a gate.
#include <fmt/format.h>

#include "model/reports/conclusion.hpp"
#include "model/reports/marks.hpp"
#include "report/rendering/escape.hpp"
#include "report/views/comparison_view.hpp"
#include "report/views/formats.hpp"
#include "report/views/headline.hpp"
#include "report/views/summary.hpp"

namespace kj {
namespace {

struct TestSuite {
  std::string name;
  std::string cases{};
  int tests = 0, failures = 0, errors = 0, skipped = 0;

  /// `kind` is "failure", "error", "skipped" or empty.
  void add(const std::string& group, const std::string& test, double seconds,
           const std::string& kind, const std::string& message, const std::string& details = "",
           const std::string& output = "") {
    ++tests;
    failures += kind == "failure" ? 1 : 0;
    errors += kind == "error" ? 1 : 0;
    skipped += kind == "skipped" ? 1 : 0;
    cases += fmt::format(R"(<testcase classname="{}" name="{}" time="{:.9f}">)", markup_text(group),
                         markup_text(test), seconds);
    if (!kind.empty())
      cases += fmt::format(R"(<{0} message="{1}">{2}</{0}>)", kind, markup_text(message),
                           markup_text(details, true));
    if (!output.empty()) cases += "<system-out>" + markup_text(output, true) + "</system-out>";
    cases += "</testcase>\n";
  }
};

std::string work_text(const Result& result, const Marks& marks) {
  const CallTrace work = result.work.value_or(CallTrace{});
  std::string text;
  for (const auto& [label, said] :
       {std::pair("marked", mark_on(marks, result.problem, result.solution)),
        {"kernels launched", join(names_in(work.kernels), ", ")},
        {"library calls", join(names_in(work.library_calls), ", ")}}) {
    if (!said.empty()) text += fmt::format("{}: {}\n", label, said);
  }
  return text;
}

// A gate can pass though the old side fails.
TestSuite suite_of_results(const ResultGroup& results, bool has_failed, const Marks& marks) {
  TestSuite suite{results[0]->problem};
  for (const Result* result : results) {
    const bool fails = has_failed && is_fault(result->verdict()) && result->can_fail_run;
    suite.add(result->problem + "." + solution_label(*result),
              result->case_name + ", " + configuration_text(*result),
              result->time ? result->time->seconds.median : 0,
              fails             ? "failure"
              : result->failure ? "skipped"
                                : "",
              result->failure
                  ? to_string(result->verdict()) + ": " + first_line(result->failure->cause)
                  : "",
              fails ? failure_details(*result, false) : "", work_text(*result, marks));
  }
  return suite;
}

TestSuite suite_of_gate(const Comparisons& comparisons) {
  TestSuite suite{"gate"};
  for (const Comparison& one : comparisons.cases) {
    const std::string change =
        one.ratio ? fmt::format(": {} ({} to {})", change_text(one.ratio->median),
                                change_text(one.ratio->low), change_text(one.ratio->high))
                  : "";
    suite.add(
        fmt::format("gate.{}.{}", one.problem,
                    one.new_solution.empty() ? one.old_solution : one.new_solution),
        one.case_name + ", " + configuration_text({.threads = one.threads, .ranks = one.ranks}),
        one.new_s,
        fails_gate(one, comparisons)    ? "failure"
        : one.outcome == Change::unsure ? "skipped"
                                        : "",
        to_string(one.outcome) + change, one.note);
  }
  return suite;
}

TestSuite suite_of_run(const Conclusion& conclusion, const std::string& headline) {
  TestSuite suite{"run", "<properties>"};
  const auto add_property = [&](const std::string& name, const std::string& value) {
    suite.cases += fmt::format(R"(<property name="{}" value="{}"/>)", name, markup_text(value));
  };
  add_property("verdict", to_string(conclusion.verdict));
  add_property("summary", headline);
  for (const std::string& mark : conclusion.marks) add_property("marked", mark);
  for (const std::string& gap : conclusion.not_covered) add_property("not_covered", gap);
  for (const std::string& doubt : conclusion.doubts) add_property("doubt", doubt);
  suite.cases += "</properties>\n";
  if (conclusion.verdict == RunVerdict::inconclusive)
    suite.add("run", "verdict", 0, "error", headline, join(conclusion.caveats(), "\n"));
  return suite;
}

}  // namespace

std::string as_junit(const Subject& subject) {
  const Conclusion conclusion = conclusion_of(subject.report);
  const Marks marks = marks_in(subject.report);
  std::vector<TestSuite> suites;
  if (subject.report.comparisons) suites.push_back(suite_of_gate(*subject.report.comparisons));
  for (const ResultGroup& problem : group_by(group_of(subject.report.results), &Result::problem))
    suites.push_back(suite_of_results(problem, conclusion.verdict == RunVerdict::fail, marks));
  suites.push_back(suite_of_run(conclusion, headline_of(subject.report).text));
  std::string body;
  int tests = 0, failures = 0, errors = 0;
  for (const TestSuite& suite : suites) {
    body += fmt::format(
        "<testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" "
        "skipped=\"{}\">\n{}</testsuite>\n",
        markup_text(suite.name), suite.tests, suite.failures, suite.errors, suite.skipped,
        suite.cases);
    tests += suite.tests;
    failures += suite.failures;
    errors += suite.errors;
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"kjudge\" tests=\"{}\" "
      "failures=\"{}\" errors=\"{}\">\n{}</testsuites>\n",
      tests, failures, errors, body);
}

}  // namespace kj

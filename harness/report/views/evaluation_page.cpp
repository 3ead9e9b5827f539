#include "report/views/evaluation_page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "model/reports/eval_scores.hpp"
#include "report/rendering/escape.hpp"
#include "report/views/evaluation_view.hpp"
#include "report/views/failure_page.hpp"

namespace kj {
namespace {

constexpr std::size_t most_curves = 5;
constexpr std::size_t most_open_rows = 12;
// Each takes a few kilobytes.
constexpr std::size_t most_detailed_failures = 1000;

struct Square {
  const char *style, *sign, *meaning;
};

constexpr std::array<Square, 6> squares{{{"fast", "&#9650;", "correct and faster"},
                                         {"right", "&#10003;", "correct"},
                                         {"caught", "!", "fails, but passes the suite's rule"},
                                         {"wrong", "&#10005;", "fails"},
                                         {"neither", "&ndash;", "declined or not judged"},
                                         {"marked", "L", "correct, but a library did the work"}}};

const Square& square_of(const EvalSolution& solution) {
  if (solution.is_correct() && !solution.mark.empty()) return squares[5];
  if (solution.is_correct()) return squares[solution.speedup > 1 ? 0 : 1];
  if (!is_fault(solution.verdict)) return squares[4];
  return squares[solution.passes_suite == true ? 2 : 3];
}

/// The anchors of failures' details, by problem and solution.
using Anchors = std::map<std::pair<std::string, std::string>, std::string>;

std::string square_html(const EvalProblem& problem, const EvalSolution& solution,
                        const Anchors& anchors) {
  const auto anchor = anchors.find({problem.name, solution.name});
  const std::string outcome = outcome_text(solution);
  return fmt::format(R"(<a class="{}"{} title="{}">{}</a>)", square_of(solution).style,
                     anchor == anchors.end() ? "" : " href=\"#" + anchor->second + "\"",
                     markup_text(solution.name + ": " + to_string(solution.verdict) +
                                 (outcome.empty() ? "" : ", " + outcome)),
                     square_of(solution).sign);
}

// The solutions' names, if the problems mostly share them. Else nothing, and each row is packed.
Words shared_columns(const Evaluation& evaluation, std::size_t widest) {
  std::set<std::string> names;
  for (const EvalProblem& problem : evaluation.problems) {
    for (const EvalSolution& solution : problem.solutions) names.insert(solution.name);
  }
  Words columns(names.begin(), names.end());
  std::ranges::sort(columns, is_naturally_before);
  return columns.size() < 2 * widest ? columns : Words{};
}

std::string board_row(const EvalProblem& problem, const Words& columns, const Anchors& anchors) {
  Words cells(columns.size(), "<a></a>");
  for (const EvalSolution& solution : problem.solutions) {
    (columns.empty() ? cells.emplace_back()
                     : cells[std::ranges::find(columns, solution.name) - columns.begin()]) =
        square_html(problem, solution, anchors);
  }
  return fmt::format("<div><b class=\"{0}\" title=\"{1}\">{1}</b><span>{2}</span></div>\n",
                     !problem.fault.empty()      ? "warning"
                     : problem.solutions.empty() ? "dim"
                                                 : "plain",
                     markup_text(problem.name), join(cells, ""));
}

std::string board_html(const Evaluation& evaluation, const Anchors& anchors) {
  constexpr std::size_t name_px = 240, square_px = 20;
  std::size_t widest = 1;
  for (const EvalProblem& problem : evaluation.problems)
    widest = std::max(widest, problem.solutions.size());
  const Words columns = shared_columns(evaluation, widest);
  std::string html = "<div class=\"legend key\">";
  for (const Square& square : squares) {
    if (count_solutions(evaluation.problems,
                        [&](const EvalSolution& one) { return &square_of(one) == &square; }) > 0)
      html += fmt::format(R"(<span><a class="{}">{}</a>{}</span>)", square.style, square.sign,
                          square.meaning);
  }
  html += "</div>\n" +
          html_paragraph((columns.size() < 2
                              ? ""
                              : "From the left: " + shortened(join(columns, ", "), 300) + ". ") +
                         "A failure's square leads to its details.");
  for (const std::span<const EvalProblem> group : groups_of(evaluation)) {
    html += fmt::format("<h3>{}</h3><div class=\"board\" style=\"column-width:{}px\">\n",
                        markup_text(group[0].group),
                        name_px + square_px * std::max(widest, columns.size()));
    for (const EvalProblem& problem : group) html += board_row(problem, columns, anchors);
    html += "</div>\n";
  }
  return html + html_details("The same as a table", html_table(solution_grid(evaluation.problems)));
}

std::string folded_table(Grid grid) {
  if (grid.rows.size() <= 2 * most_open_rows) return html_table(grid);
  const Grid rest{grid.headings, {grid.rows.begin() + most_open_rows, grid.rows.end()}};
  grid.rows.resize(most_open_rows);
  return html_table(grid) +
         html_details(counted(std::ssize(rest.rows), "more row"), html_table(rest));
}

ShareCurve curve_of(const std::string& label, std::span<const EvalProblem> problems) {
  ShareCurve curve{label, {}, problems.size()};
  for (const EvalSolution* first : correct_first_samples(problems)) {
    if (first->speedup > 0) curve.values.push_back(first->speedup);
  }
  return curve;
}

}  // namespace

Drawing fast_p_chart(const Evaluation& evaluation) {
  const auto groups = groups_of(evaluation);
  if (groups.empty()) return {};
  std::vector curves{curve_of(groups.size() > 1 ? "all" : "", evaluation.problems)};
  if (groups.size() > 1 && groups.size() < most_curves) {
    for (const auto group : groups) curves.push_back(curve_of(group[0].group, group));
  }
  return share_chart(curves, [](double p) { return fmt::format("{:g}x", p); });
}

std::vector<PagePart> evaluation_parts(const Report& report, bool is_verbose) {
  const Evaluation& evaluation = *report.evaluation;
  Anchors anchors;
  std::string failures;
  std::size_t count = 0;
  for (const Result& result : report.results) {
    if (!is_fault(result.verdict()) || (++count > most_detailed_failures && !is_verbose)) continue;
    failures +=
        failure_html(result, false,
                     anchors[{result.problem, result.solution}] = fmt::format("failure{}", count));
  }
  if (count > anchors.size())
    failures +=
        html_paragraph(fmt::format("And {} more, which --verbose shows.", count - anchors.size()));

  std::vector<PagePart> parts;
  for (const TitledGrid& table : evaluation_tables(evaluation, true))
    parts.push_back({table.title, folded_table(table.grid) + html_paragraphs(table.remarks)});
  if (parts.empty()) return parts;
  parts[0].body += inline_svg(fast_p_chart(evaluation), std::string(fast_p_caption));
  // After the scores and the reasons, and before the long lists.
  parts.insert(parts.begin() + std::min<std::ptrdiff_t>(std::ssize(parts), 2),
               {"Problems by solutions", board_html(evaluation, anchors)});
  if (count > 0)
    parts.push_back({"Failures", html_details("The first failure of " +
                                                  counted(std::ssize(anchors), "solution"),
                                              failures, count <= most_open_rows)});
  return parts;
}

}  // namespace kj

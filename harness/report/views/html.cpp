#include <fmt/format.h>

#include "model/reports/conclusion.hpp"
#include "report/rendering/escape.hpp"
#include "report/rendering/page.hpp"
#include "report/views/charts.hpp"
#include "report/views/comparison_view.hpp"
#include "report/views/counter_view.hpp"
#include "report/views/evaluation_page.hpp"
#include "report/views/failure_page.hpp"
#include "report/views/formats.hpp"
#include "report/views/headline.hpp"
#include "report/views/history_view.hpp"
#include "report/views/leaderboard_view.hpp"
#include "report/views/summary.hpp"
#include "report/views/terminal.hpp"
#include "report/views/tuning_view.hpp"

namespace kj {
namespace {

constexpr std::size_t most_open_problems = 12;
constexpr std::size_t most_open_caveats = 4;
constexpr std::size_t most_trend_charts = 60;

std::string side_by_side(const std::string& html) {
  return html.empty() ? "" : "<div class=\"columns\">" + html + "</div>\n";
}

std::string legend(const Words& names) {
  std::string html;
  for (int i = 0; i < std::ssize(names); ++i)
    html +=
        fmt::format("<span><i class=\"{}\"></i>{}</span>", series_class(i), markup_text(names[i]));
  return "<div class=\"legend\">" + html + "</div>\n";
}

std::string counters_html(const Grid& grid) {
  return grid.rows.empty() ? "" : html_paragraph(counters_caption) + html_table(grid);
}

bool was_run(const Result* result) { return !result->failure || is_fault(result->verdict()); }

// What was skipped or declined, by solution and cause.
std::string not_run_html(ResultGroup results) {
  std::erase_if(results, was_run);
  Grid grid{{"problem", "solution", "verdict", ">cases", "why"}};
  const bool problems_differ = group_by(results, &Result::problem).size() > 1;
  for (const ResultGroup& alike : group_by(results, [](const Result& one) {
         return join({one.problem, one.solution, first_line(one.failure->cause)}, "\n");
       }))
    grid.rows.push_back({{problems_differ ? alike[0]->problem : ""},
                         {solution_label(*alike[0])},
                         verdict_cell(*alike[0]),
                         {std::to_string(alike.size())},
                         {first_line(alike[0]->failure->cause), Tone::dim}});
  return results.empty()
             ? ""
             : html_details(counted(std::ssize(results), "result") + " skipped or declined",
                            html_table(grid));
}

std::string problem_html(const ResultGroup& all, const Subject& subject) {
  ResultGroup results, of_solutions_run;
  std::ranges::copy_if(all, std::back_inserter(results), was_run);
  if (results.empty()) return not_run_html(all);
  for (const ResultGroup& own : group_by(all, &Result::solution)) {
    if (std::ranges::any_of(own, was_run)) append(of_solutions_run, own);
  }
  std::string html =
      html_paragraph(conditions_text(results)) + html_table(verdict_grid(of_solutions_run)) +
      html_table(work_grid(results, subject.is_verbose)) + html_table(mean_grid(results));
  const std::string roofline =
      inline_svg(roofline_chart(results, subject.report.machine), "Roofline");
  html += side_by_side(
      inline_svg(speedup_chart(results), "Speed-up over the baseline, with 95% intervals") +
      (roofline.empty() ? "" : "<div>" + roofline + legend(charted_solutions(results)) + "</div>"));
  html += html_table(case_grid(results, subject.is_verbose)) +
          counters_html(counter_grid(results, subject.is_verbose)) +
          html_table(worst_line_grid(results, subject.is_verbose)) +
          html_paragraphs(note_lines(results), Tone::warning);
  const std::string samples = inline_svg(samples_chart(results), "Each sample, over its median");
  return html + (samples.empty() ? "" : html_details("Sample distributions", samples)) +
         not_run_html(all);
}

// A part for each of a few problems. Many are folded into one, those with failures first.
std::vector<PagePart> problem_parts(std::vector<ResultGroup> problems, const Subject& subject) {
  std::vector<PagePart> parts;
  if (problems.size() <= most_open_problems) {
    for (const ResultGroup& problem : problems)
      parts.push_back(
          {problem[0]->problem, subject.report.leaderboard
                                    ? html_details("Every entry on every timed case",
                                                   html_table(case_grid(problem, false)))
                                    : problem_html(problem, subject)});
    return parts;
  }
  const auto faults_in = [](const ResultGroup& problem) {
    return std::ranges::count_if(problem, is_fault, &Result::verdict);
  };
  std::ranges::stable_partition(problems, faults_in);
  std::string html;
  for (const ResultGroup& problem : problems)
    html += html_details(fmt::format("{}: {} passed, {} failed", problem[0]->problem,
                                     std::ranges::count(problem, Verdict::pass, &Result::verdict),
                                     faults_in(problem)),
                         problem_html(problem, subject));
  return {{"Problems", html}};
}

// A long list would push the failures off the first screen.
std::string caveats_html(const Words& caveats) {
  Words shown, folded;
  for (const std::string& line : caveats)
    (line.starts_with("Not covered") && caveats.size() > most_open_caveats ? folded : shown)
        .push_back(line);
  for (; shown.size() > 2 * most_open_caveats; shown.pop_back())
    folded.insert(folded.begin(), shown.back());
  return html_paragraphs(shown, Tone::warning) +
         (folded.empty() ? ""
                         : html_details(counted(std::ssize(folded), "more note") +
                                            " on what was not covered or settled",
                                        html_paragraphs(folded, Tone::warning)));
}

std::string trends_html(std::span<const Series> all) {
  std::vector<const Series*> drawn;
  for (const Series& one : all) {
    if (one.points.size() > 1) drawn.push_back(&one);
  }
  if (drawn.empty()) return "";
  std::ranges::stable_sort(drawn, {}, [](const Series* one) {
    return std::pair(one->shifts.empty(), one->latest.role == Role::peer);
  });
  drawn.resize(std::min(drawn.size(), most_trend_charts));
  std::string charts;
  for (const Series* one : drawn) {
    const Result& latest = one->latest;
    charts += "<div>" +
              inline_svg(trend_chart(*one), fmt::format("{}, {}, {}", latest.problem,
                                                        solution_label(latest), latest.case_name));
    for (const Shift& shift : one->shifts)
      charts += html_paragraph(shift_cell(*one, shift).text, shift_cell(*one, shift).tone);
    charts += html_paragraph(one->machine + ", " + configuration_text(latest)) + "</div>\n";
  }
  return side_by_side(charts) + html_details("Every series", html_table(series_grid(all)));
}

std::string provenance_html(const Report& report) {
  Words lines{report.command,
              fmt::format("kjudge {} ({}), built by {} with {}", report.build.version,
                          report.build.commit, report.build.compiler, report.build.flags)};
  for (const Ceilings& ceilings : report.machine.ceilings)
    lines.push_back("Roofline for " + render_ceilings(ceilings));
  return html_paragraphs(lines);
}

}  // namespace

std::string as_html(const Subject& subject) {
  const Report& report = subject.report;
  const std::vector<ResultGroup> problems = group_by(group_of(report.results), &Result::problem);
  std::vector<PagePart> parts =
      report.evaluation ? evaluation_parts(report, subject.is_verbose) : std::vector<PagePart>{};
  if (report.tuning) {
    parts.push_back({"Tuning", html_paragraphs(tuning_lines(*report.tuning), Tone::plain) +
                                   html_table(variant_grid(report)) +
                                   html_table(choice_grid(report))});
  }
  if (!report.evaluation)
    parts.push_back(
        {"Failures", failures_html(problems, report.leaderboard.has_value(), subject.is_verbose)});
  if (const auto& gate = report.comparisons) {
    parts.push_back(
        {"Changes", html_table(comparison_grid(*gate, subject.is_verbose)) +
                        counters_html(counter_change_grid(*gate)) +
                        html_paragraphs(gate->notes, Tone::warning) +
                        inline_svg(change_chart(*gate), "Change in time, with intervals")});
  }
  if (const auto& leaderboard = report.leaderboard) {
    parts.push_back(
        {"Leaderboard",
         html_table(ranked_grid(report)) + html_paragraphs(leaderboard_lines(*leaderboard)) +
             inline_svg(leaderboard_chart(*leaderboard),
                        "Speed-up over " + leaderboard->baseline + ", with 95% intervals")});
    parts.push_back({"Unranked", html_table(unranked_grid(*leaderboard))});
  }
  if (!report.evaluation) append(parts, problem_parts(problems, subject));
  parts.push_back({"Trends by commit", trends_html(subject.series)});
  parts.push_back({"This run", provenance_html(report)});
  std::erase_if(parts, [](const PagePart& part) { return part.body.empty(); });

  std::string links, sections;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    links += fmt::format("<a href=\"#part{}\">{}</a>", i, markup_text(parts[i].heading));
    sections += html_section(fmt::format("part{}", i), parts[i].heading, parts[i].body);
  }
  const Conclusion conclusion = conclusion_of(report);
  const Cell verdict = headline_of(report);
  return html_page(
      "kjudge: " + verdict.text,
      fmt::format("<header class=\"{}\"><h1>{}</h1>\n{}<nav>{}</nav></header>\n{}",
                  to_string(verdict.tone), markup_text(verdict.text),
                  caveats_html(conclusion.caveats()) + html_paragraphs(provenance_lines(report)),
                  links, sections));
}

}  // namespace kj

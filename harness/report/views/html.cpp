#include <fmt/format.h>

#include "model/reports/conclusion.hpp"
#include "report/rendering/escape.hpp"
#include "report/rendering/page.hpp"
#include "report/views/charts.hpp"
#include "report/views/comparison_view.hpp"
#include "report/views/counter_view.hpp"
#include "report/views/formats.hpp"
#include "report/views/headline.hpp"
#include "report/views/history_view.hpp"
#include "report/views/leaderboard_view.hpp"
#include "report/views/summary.hpp"
#include "report/views/terminal.hpp"

namespace kj {
namespace {

constexpr std::size_t most_failures_of_one = 3;
constexpr std::size_t most_trend_charts = 60;

struct PagePart {
  std::string heading, body;
};

std::string paragraphs(const Words& lines, Tone tone = Tone::dim) {
  std::string html;
  for (const std::string& line : lines) html += html_paragraph(line, tone);
  return html;
}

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

std::string problem_html(const ResultGroup& results, const Subject& subject) {
  std::string html = html_paragraph(conditions_text(results)) + html_table(verdict_grid(results)) +
                     html_table(mean_grid(results));
  const std::string roofline =
      inline_svg(roofline_chart(results, subject.report.machine), "Roofline");
  html += side_by_side(
      inline_svg(speedup_chart(results), "Speed-up over the baseline, with 95% intervals") +
      (roofline.empty() ? "" : "<div>" + roofline + legend(charted_solutions(results)) + "</div>"));
  html += html_table(case_grid(results, subject.is_verbose)) +
          counters_html(counter_grid(results, subject.is_verbose)) +
          html_table(worst_line_grid(results, subject.is_verbose)) +
          paragraphs(note_lines(results), Tone::warning);
  const std::string samples = inline_svg(samples_chart(results), "Each sample, over its median");
  return samples.empty() ? html : html + html_details("Sample distributions", samples);
}

std::string failures_html(const std::vector<ResultGroup>& problems, const Subject& subject) {
  std::string html;
  for (const ResultGroup& problem : problems) {
    for (const ResultGroup& faults : faults_by_solution(problem)) {
      const std::size_t shown =
          subject.is_verbose
              ? faults.size()
              : std::min(faults.size(), subject.report.leaderboard ? 1 : most_failures_of_one);
      for (std::size_t i = 0; i < shown; ++i)
        html +=
            html_details(failure_title(*faults[i]), html_block(failure_details(*faults[i], true)),
                         i == 0 && faults[i]->can_fail_run && !subject.report.leaderboard);
      if (shown < faults.size())
        html += html_paragraph(
            fmt::format("{} failed {} more.", faults[0]->solution, faults.size() - shown));
    }
  }
  return html;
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
  return paragraphs(lines);
}

}  // namespace

std::string as_html(const Subject& subject) {
  const Report& report = subject.report;
  const std::vector<ResultGroup> problems = group_by(group_of(report.results), &Result::problem);
  std::vector<PagePart> parts;
  if (const auto& gate = report.comparisons) {
    parts.push_back(
        {"Changes", html_table(comparison_grid(*gate, subject.is_verbose)) +
                        counters_html(counter_change_grid(*gate)) +
                        paragraphs(gate->notes, Tone::warning) +
                        inline_svg(change_chart(*gate), "Change in time, with intervals")});
  }
  if (const auto& leaderboard = report.leaderboard) {
    parts.push_back(
        {"Leaderboard",
         html_table(ranked_grid(*leaderboard)) + paragraphs(leaderboard_lines(*leaderboard)) +
             inline_svg(leaderboard_chart(*leaderboard),
                        "Speed-up over " + leaderboard->baseline + ", with 95% intervals")});
    parts.push_back({"Unranked", html_table(unranked_grid(*leaderboard))});
  }
  parts.push_back({"Failures", failures_html(problems, subject)});
  for (const ResultGroup& problem : problems) {
    parts.push_back({problem[0]->problem, report.leaderboard
                                              ? html_details("Every entry on every timed case",
                                                             html_table(case_grid(problem, false)))
                                              : problem_html(problem, subject)});
  }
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
  return html_page("kjudge: " + verdict.text,
                   fmt::format("<header class=\"{}\"><h1>{}</h1>\n{}<nav>{}</nav></header>\n{}",
                               to_string(verdict.tone), markup_text(verdict.text),
                               paragraphs(conclusion.caveats(), Tone::warning) +
                                   paragraphs(provenance_lines(report)),
                               links, sections));
}

}  // namespace kj

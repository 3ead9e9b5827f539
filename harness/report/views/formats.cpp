#include "report/views/formats.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/reports/report_file.hpp"
#include "report/views/comparison_view.hpp"
#include "report/views/evaluation_view.hpp"
#include "report/views/history_view.hpp"
#include "report/views/leaderboard_view.hpp"
#include "report/views/summary.hpp"
#include "report/views/terminal.hpp"
#include "report/views/tuning_view.hpp"

namespace kj {
namespace {

std::string as_table(const Subject& subject) {
  const Report& report = subject.report;
  const TerminalStyle style{subject.color, subject.is_verbose};
  std::string text = render_heading(report, style);
  if (!subject.series.empty())
    text += "\n" + terminal_table(series_grid(subject.series), style.color);
  if (report.comparisons)
    return text + render_failures(report.results, style) +
           render_comparisons(*report.comparisons, style.color, style.verbose) +
           render_conclusion(report, style);
  if (report.evaluation)
    return text + (style.verbose ? render_failures(report.results, style) : "") +
           render_evaluation(*report.evaluation, style.color, style.verbose) +
           render_conclusion(report, style);
  if (report.tuning) return text + render_tuning(report, style);
  if (report.leaderboard)
    return text + (style.verbose ? render_failures(report.results, style) : "") +
           render_leaderboard(report, style.color) + render_conclusion(report, style);
  for (const ResultGroup& group : group_by(group_of(report.results), &Result::problem))
    text += render_problem(group, style);
  return text + render_ending(report, style);
}

struct Format {
  const char* name;
  const char* extension;
  std::string (*render)(const Subject&);
};

constexpr std::array known_formats{
    Format{"table", ".txt", as_table},
    Format{"markdown", ".md", as_markdown},
    Format{"html", ".html", as_html},
    Format{"svg", ".svg", as_svg},
    Format{"junit", ".xml", as_junit},
    Format{"csv", ".csv", as_csv},
    Format{"json", ".json", [](const Subject& subject) { return to_json(subject.report); }},
    Format{"google-benchmark", ".json", as_google_benchmark},
    Format{"github-benchmark", ".json", as_github_benchmark}};

}  // namespace

Words format_names() {
  Words names;
  for (const Format& format : known_formats) names.emplace_back(format.name);
  return names;
}

std::string format_for(const fs::path& path) {
  const auto* found = std::ranges::find(known_formats, extension_of(path), &Format::extension);
  return found == known_formats.end() ? "table" : found->name;
}

std::string render_as(const std::string& format, const Subject& subject) {
  return std::ranges::find(known_formats, format, &Format::name)->render(subject);
}

Words provenance_lines(const Report& report) {
  Words facts{report.machine.cpu, report.machine.vector_target, report.created,
              report.commit.empty() ? "" : "commit " + short_label(report.commit),
              fmt::format("seed {}", report.seed)};
  for (const GpuInfo& gpu : report.machine.gpus) facts.insert(facts.begin() + 1, gpu.name);
  for (const SolutionInfo& solution : report.solutions) {
    if (!contains(facts, solution.versions)) facts.push_back(solution.versions);
  }
  std::erase(facts, "");
  Words lines = rule_lines(report);
  lines.insert(lines.begin(), join(facts, ", "));
  if (report.comparisons)
    lines.insert(lines.begin(),
                 report.comparisons->new_label + " against " + report.comparisons->old_label);
  return lines;
}

}  // namespace kj

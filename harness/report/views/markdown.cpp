// The most important first, so that what is cut to fit a GitHub step summary matters least.
#include <fmt/format.h>

#include "model/reports/conclusion.hpp"
#include "report/rendering/escape.hpp"
#include "report/views/comparison_view.hpp"
#include "report/views/counter_view.hpp"
#include "report/views/evaluation_view.hpp"
#include "report/views/formats.hpp"
#include "report/views/headline.hpp"
#include "report/views/history_view.hpp"
#include "report/views/leaderboard_view.hpp"
#include "report/views/summary.hpp"
#include "report/views/tuning_view.hpp"

namespace kj {
namespace {

// GitHub's limit is 1 MiB for all that a step writes.
constexpr std::size_t most_markdown_bytes = 900'000;

class MarkdownPage {
 public:
  void add(const std::string& block) {
    if (block.empty()) return;
    is_cut_ = is_cut_ || text_.size() + block.size() > most_markdown_bytes;
    if (!is_cut_) text_ += block + "\n";
  }
  void heading(const std::string& text) { add("### " + markdown_text(text) + "\n"); }
  void lines(const Words& lines) {
    std::string list;
    for (const std::string& line : lines) list += "- " + markdown_text(line) + "\n";
    add(list);
  }
  /// As many rows as fit.
  void table(const Grid& grid) {
    std::string rows = markdown_table(grid);
    const std::size_t room = most_markdown_bytes - std::min(most_markdown_bytes, text_.size());
    const bool is_long = rows.size() > room;
    if (is_long) rows.resize(rows.rfind('\n', room - std::min<std::size_t>(room, 1)) + 1);
    add(rows);
    is_cut_ = is_cut_ || is_long;
  }

  void counters(const Grid& grid) {
    if (!grid.rows.empty()) add(markdown_text(counters_caption) + "\n");
    table(grid);
  }

  [[nodiscard]] std::string finish() const {
    return is_cut_ ? text_ +
                         "**The rest was left out to fit. The JSON report and the HTML page have "
                         "it all.**\n"
                   : text_;
  }

 private:
  std::string text_;
  bool is_cut_ = false;
};

void add_markdown_failures(MarkdownPage& page, const std::vector<ResultGroup>& problems,
                           bool is_verbose) {
  for (const ResultGroup& problem : problems) {
    for (const ResultGroup& faults : faults_by_solution(problem)) {
      for (std::size_t i = 0; i < (is_verbose ? faults.size() : 1); ++i) {
        page.heading(failure_title(*faults[i]));
        page.add(markdown_block(failure_details(*faults[i], is_verbose)));
      }
      if (!is_verbose && faults.size() > 1)
        page.lines({fmt::format("It failed {} more.", faults.size() - 1)});
    }
  }
}

}  // namespace

std::string as_markdown(const Subject& subject) {
  const Report& report = subject.report;
  MarkdownPage page;
  const Conclusion conclusion = conclusion_of(report);
  page.add("## " + markdown_text(headline_of(report).text.substr(0, 1000)) + "\n");
  Words lines = conclusion.caveats();
  append(lines, provenance_lines(report));
  page.lines(lines);
  if (report.evaluation) {
    for (const TitledGrid& table : evaluation_tables(*report.evaluation, subject.is_verbose)) {
      page.heading(table.title);
      page.table(table.grid);
      page.lines(table.remarks);
    }
    page.heading("Every solution");
    page.table(solution_grid(report.evaluation->problems));
    return page.finish();
  }
  if (report.comparisons) {
    page.table(comparison_grid(*report.comparisons, subject.is_verbose));
    page.counters(counter_change_grid(*report.comparisons));
    page.lines(report.comparisons->notes);
  }
  if (report.tuning) {
    page.lines(tuning_lines(*report.tuning));
    page.table(variant_grid(report));
    page.table(choice_grid(report));
  }
  if (report.leaderboard) {
    page.table(ranked_grid(report));
    page.table(unranked_grid(*report.leaderboard));
    page.lines(leaderboard_lines(*report.leaderboard));
  }
  const std::vector<ResultGroup> problems = group_by(group_of(report.results), &Result::problem);
  add_markdown_failures(page, problems, subject.is_verbose);
  for (const ResultGroup& problem :
       report.comparisons || report.leaderboard ? std::vector<ResultGroup>{} : problems) {
    page.heading(problem[0]->problem + ", " + conditions_text(problem));
    page.table(verdict_grid(problem));
    page.table(work_grid(problem, subject.is_verbose));
    page.table(mean_grid(problem));
    page.table(case_grid(problem, subject.is_verbose));
    page.counters(counter_grid(problem, subject.is_verbose));
    page.table(worst_line_grid(problem, subject.is_verbose));
    page.lines(note_lines(problem));
  }
  std::vector<Series> changed;
  std::ranges::copy_if(subject.series, std::back_inserter(changed),
                       [](const Series& one) { return !one.shifts.empty(); });
  if (!changed.empty()) page.heading("Changes over time");
  page.table(series_grid(changed));
  return page.finish();
}

}  // namespace kj

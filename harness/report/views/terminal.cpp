#include "report/views/terminal.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/reports/conclusion.hpp"
#include "report/views/counter_view.hpp"
#include "report/views/headline.hpp"
#include "report/views/scaling.hpp"
#include "report/views/summary.hpp"

namespace kj {
namespace {

std::string set_apart(const std::string& text) { return text.empty() ? "" : "\n" + text; }

std::string render_notes(const ResultGroup& results, TerminalStyle style) {
  std::string text;
  for (const std::string& line : note_lines(results))
    text += "  " + paint(line, Tone::warning, style.color) + "\n";
  return set_apart(text);
}

std::string render_counters(const ResultGroup& results, TerminalStyle style) {
  const std::string totals = terminal_table(counter_grid(results, style.verbose), style.color);
  if (totals.empty()) return "";
  return "\n  " + paint(counters_caption, Tone::dim, style.color) + "\n" + totals +
         set_apart(terminal_table(worst_line_grid(results, style.verbose), style.color));
}

std::string render_failure(const Result& result, TerminalStyle style) {
  const Cell verdict = verdict_cell(result);
  std::string text = fmt::format("\n  {}: {}", paint(verdict.text, verdict.tone, style.color),
                                 paint(result.solution, Tone::bold, style.color));
  text += result.failure->at_load || result.case_name.empty()
              ? "\n"
              : fmt::format(" on case {}, {}\n", paint(result.case_name, Tone::bold, style.color),
                            configuration_text(result));
  return text + failure_details(result, style.verbose, "    ");
}

}  // namespace

std::string render_faults(const ResultGroup& results, TerminalStyle style) {
  std::string text;
  for (const ResultGroup& group : faults_by_solution(results)) {
    const std::size_t most = style.verbose ? group.size() : group[0]->can_fail_run ? 3 : 1;
    for (std::size_t i = 0; i < std::min(most, group.size()); ++i)
      text += render_failure(*group[i], style);
    if (group.size() > most) {
      text += printable(fmt::format("\n  {} failed {} more (--verbose shows them all)\n",
                                    group[0]->solution, group.size() - most),
                        true);
    }
  }
  return text;
}

std::string render_heading(const Report& report, TerminalStyle style) {
  Words lines = rule_lines(report);
  lines.insert(lines.begin(), fmt::format("{}, {}, seed {}", report.machine.cpu,
                                          report.machine.vector_target, report.seed));
  std::string text;
  for (const std::string& line : lines) text += paint(line, Tone::dim, style.color) + "\n";
  return text;
}

std::string render_problem(const ResultGroup& all, TerminalStyle style) {
  if (all.empty()) return "";
  return fmt::format("\n{}  {}\n", paint(all[0]->problem, Tone::bold, style.color),
                     paint(conditions_text(all), Tone::dim, style.color)) +
         terminal_table(verdict_grid(all), style.color) +
         set_apart(terminal_table(work_grid(all, style.verbose), style.color)) +
         set_apart(terminal_table(case_grid(all, style.verbose), style.color)) +
         set_apart(terminal_table(mean_grid(all), style.color)) + render_scaling(all, style.color) +
         render_counters(all, style) + render_notes(all, style) + render_faults(all, style);
}

std::string render_failures(std::span<const Result> results, TerminalStyle style) {
  std::string text;
  for (const ResultGroup& problem : group_by(group_of(results), &Result::problem))
    text += render_faults(problem, style);
  return text;
}

std::string render_ceilings(const Ceilings& ceilings) {
  return fmt::format(
      "{}, {} {}: read {:.1f} GB/s, copy {:.1f} GB/s, {:.0f} GFLOP/s in float32, {:.0f} in float64",
      ceilings.device == Device::cpu ? counted(ceilings.threads, "thread")
                                     : to_string(ceilings.device),
      bytes_text(ceilings.footprint_bytes), to_string(ceilings.cache),
      ceilings.read_bytes_per_s / 1e9, ceilings.copy_bytes_per_s / 1e9,
      ceilings.float32_operations_per_s / 1e9, ceilings.float64_operations_per_s / 1e9);
}

std::string render_ending(const Report& report, TerminalStyle style) {
  std::string text = "\n";
  for (const Ceilings& ceilings : report.machine.ceilings) {
    text += paint("Roofline for " + render_ceilings(ceilings), Tone::dim, style.color) + "\n";
  }
  return text + render_conclusion(report, style);
}

std::string render_conclusion(const Report& report, TerminalStyle style) {
  const Conclusion conclusion = conclusion_of(report);
  std::string text;
  for (const std::string& line : conclusion.caveats())
    text += paint(line, Tone::warning, style.color) + "\n";
  const Cell headline = headline_of(report);
  return text + paint(headline.text, headline.tone, style.color) + "\n";
}

}  // namespace kj

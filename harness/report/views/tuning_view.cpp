#include "report/views/tuning_view.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "report/rendering/escape.hpp"
#include "report/views/summary.hpp"

namespace kj {
namespace {

std::string flags_of_variant(const Tuning& tuning, const std::string& name) {
  const auto found = std::ranges::find(tuning.variants, name, &TunedVariant::name);
  return found == tuning.variants.end() ? name : found->flags;
}

Cell variant_outcome_cell(const TunedVariant& variant, TuningMethod method) {
  switch (variant.outcome) {
    case VariantOutcome::best: return {"best", Tone::good};
    case VariantOutcome::tied: return {"tied with the best", Tone::good};
    case VariantOutcome::worse: return {method == TuningMethod::time ? "slower" : "worse"};
    case VariantOutcome::failed: return {"failed", Tone::bad};
    default: return {to_string(variant.outcome), Tone::dim};
  }
}

}  // namespace

std::string tuning_tally(const Tuning& tuning) {
  const auto failed =
      std::ranges::count(tuning.variants, VariantOutcome::failed, &TunedVariant::outcome);
  return fmt::format("{} of {}{}; {}", counted(std::ssize(tuning.variants), "variant"),
                     tuning.solution, failed > 0 ? fmt::format(", of which {} failed", failed) : "",
                     tuning.flags.empty() ? "none can be recommended"
                                          : "keep --flags " + shell_word(tuning.flags));
}

Grid variant_grid(const Report& report) {
  constexpr std::size_t most_reason_bytes = 200;
  const Tuning& tuning = *report.tuning;
  const bool is_timed = tuning.method == TuningMethod::time;
  Grid grid{{"variant", "overall", is_timed ? ">time over best" : ">counters over best",
             ">95% interval", ""}};
  for (const TunedVariant& variant : tuning.variants) {
    const std::optional<Estimate>& ratio = variant.ratio;
    const bool has_interval = ratio && is_timed && variant.outcome != VariantOutcome::best;
    grid.rows.push_back(
        {{variant.flags},
         variant_outcome_cell(variant, tuning.method),
         {ratio ? times_text(ratio->median) : "", Tone::bold},
         {has_interval ? times_text(ratio->low) + " to " + times_text(ratio->high) : "", Tone::dim},
         {shortened(variant.reason, most_reason_bytes), Tone::dim}});
  }
  return grid;
}

Grid choice_grid(const Report& report) {
  const Tuning& tuning = *report.tuning;
  Grid grid{{"case", "best", ">time", ">sectors", "cannot be told from it"}};
  for (const TunedCase& one : tuning.cases) {
    const auto best = std::ranges::find_if(report.results, [&](const Result& result) {
      return result.case_name == one.name && result.solution == one.best;
    });
    const bool has_best = best != report.results.end();
    Words tied;
    for (const std::string& name : one.tied) tied.push_back(flags_of_variant(tuning, name));
    grid.rows.push_back(
        {{one.name},
         {flags_of_variant(tuning, one.best)},
         {has_best && best->time ? seconds_text(best->time->seconds.median) : "", Tone::bold},
         {has_best && best->counters ? std::to_string(global_sectors(best->counters->total)) : ""},
         {tied.empty() ? "none" : join(tied, " | "), tied.empty() ? Tone::dim : Tone::plain}});
  }
  return grid;
}

Words tuning_lines(const Tuning& tuning) {
  Words lines;
  if (tuning.method == TuningMethod::counters)
    lines.emplace_back(
        "Emulated CUDA is never timed, so the variants are ranked by the emulator's counters. "
        "Tune again on a GPU before you rely on the order.");
  append(lines, tuning.notes);
  if (!tuning.command.empty()) lines.push_back("The best: " + tuning.command);
  return lines;
}

std::string render_tuning(const Report& report, TerminalStyle style) {
  // Variants mostly fail alike, so one failure is shown in full.
  const auto fault = std::ranges::find_if(report.results, is_fault, &Result::verdict);
  std::string text = style.verbose ? render_problem(group_of(report.results), style)
                     : fault == report.results.end() ? ""
                                                     : render_failures({fault, 1}, style);
  for (const Grid& grid : {variant_grid(report), choice_grid(report)}) {
    if (!grid.rows.empty()) text += "\n" + terminal_table(grid, style.color);
  }
  text += "\n";
  for (const std::string& line : tuning_lines(*report.tuning))
    text += paint(line, Tone::plain, style.color) + "\n";
  return text + render_conclusion(report, style);
}

}  // namespace kj

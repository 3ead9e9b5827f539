#include "report/views/comparison_view.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "report/views/counter_view.hpp"

namespace kj {
namespace {

constexpr int most_rows_alike = 5;
constexpr std::size_t most_note_bytes = 100;

std::string change_words(const Comparison& comparison) {
  std::string words = to_string(comparison.outcome);
  std::ranges::replace(words, '_', ' ');
  const bool is_failing = is_fault(comparison.new_verdict.value_or(Verdict::pass));
  return comparison.outcome == Change::added && is_failing ? words + " and failing" : words;
}

// Two versions with one name are NAME@old and NAME@new.
std::string compared_solutions(const Comparison& comparison) {
  const std::string& name =
      comparison.old_solution.empty() ? comparison.new_solution : comparison.old_solution;
  return name.ends_with("@old") || name.ends_with("@new") ? name.substr(0, name.rfind('@')) : name;
}

std::string compared_configuration(const Comparison& comparison) {
  if (comparison.case_name == all_cases) return "";
  if (comparison.device != Device::cpu && comparison.ranks == 1)
    return to_string(comparison.device);
  return (comparison.ranks > 1 ? counted(comparison.ranks, "rank") + " x " : "") +
         (comparison.device == Device::cpu ? counted(comparison.threads, "thread")
                                           : to_string(comparison.device));
}

std::string compared_problem(const Comparison& comparison) { return comparison.problem; }

// The time, or else the verdict.
Cell side_cell(double seconds, std::optional<Verdict> verdict) {
  if (seconds > 0) return {seconds_text(seconds)};
  return {verdict ? to_string(*verdict) : "-", Tone::dim};
}

std::string short_note(const std::string& note) {
  std::string line = first_line(note);
  if (line.size() <= most_note_bytes) return line;
  return line.substr(0, line.rfind(' ', most_note_bytes)) + " ...";
}

// Both ends in one unit.
std::string interval_text(const Estimate& ratio) {
  const std::string low =
      ratio.high >= 2 ? fmt::format("{:.2f}x", ratio.low) : change_text(ratio.low);
  return low + " to " + change_text(ratio.high);
}

Cell outcome_cell(const Comparison& comparison, const Comparisons& all) {
  const Change change = comparison.outcome;
  const std::string words = change_words(comparison);
  if (fails_gate(comparison, all)) return {words, Tone::bad};
  if (change == Change::faster || change == Change::better || change == Change::fixed)
    return {words, Tone::good};
  return {words, change == Change::same || change == Change::added ? Tone::plain : Tone::warning};
}

Row measure_cells(const Comparison& comparison, const Comparisons& all) {
  const std::optional<Estimate>& ratio = comparison.ratio;
  return {outcome_cell(comparison, all),
          side_cell(comparison.old_s, comparison.old_verdict),
          side_cell(comparison.new_s, comparison.new_verdict),
          {ratio ? change_text(ratio->median) : "", Tone::bold},
          {ratio ? interval_text(*ratio) : "", Tone::dim},
          {comparison.threshold == all.threshold || !(ratio || comparison.is_counted)
               ? ""
               : fmt::format("{:g}%", 100 * comparison.threshold)},
          {short_note(comparison.note), Tone::dim}};
}

}  // namespace

std::string change_text(double ratio) {
  if (ratio >= 1000) return ">1000x";
  return ratio >= 2 ? fmt::format("{:.2f}x", ratio) : fmt::format("{:+.1f}%", 100 * (ratio - 1));
}

std::string gate_tally(const Comparisons& comparisons) {
  std::map<std::pair<Change, std::string>, int> counts;
  for (const Comparison& one : comparisons.cases) ++counts[{one.outcome, change_words(one)}];
  Words tally;
  for (const auto& [kind, count] : counts)
    tally.push_back(fmt::format("{} {}", count, kind.second));
  return tally.empty() ? "no verdict changed, and nothing was timed" : join(tally, ", ");
}

Grid comparison_grid(const Comparisons& comparisons, bool every_row) {
  std::vector<const Comparison*> sorted;
  sorted.reserve(comparisons.cases.size());
  for (const Comparison& comparison : comparisons.cases) sorted.push_back(&comparison);
  std::ranges::stable_sort(sorted, {}, &Comparison::outcome);

  // A column that is the same in every row is left empty.
  using Label = std::string (*)(const Comparison&);
  std::vector<Label> labels{compared_problem, compared_solutions, compared_configuration};
  for (Label& label : labels) {
    std::set<std::string> values;
    for (const Comparison* comparison : sorted) values.insert(label(*comparison));
    values.erase("");
    if (values.size() < 2) label = [](const Comparison&) { return std::string(); };
  }
  const auto row_for = [&](const Comparison& comparison, const std::string& name) {
    return Row{{labels[0](comparison)}, {labels[1](comparison)}, {name}, {labels[2](comparison)}};
  };
  const auto kind_of = [&](const Comparison& comparison) {
    return fmt::format("{} {} {} {} {}", to_string(comparison.outcome),
                       fails_gate(comparison, comparisons), comparison.problem,
                       compared_solutions(comparison), compared_configuration(comparison));
  };
  const auto may_share = [&](const Comparison& comparison) {
    return !every_row && !comparison.ratio && comparison.counters.empty();
  };
  std::map<std::string, int> alike, seen;
  for (const Comparison* comparison : sorted)
    alike[kind_of(*comparison)] += may_share(*comparison) ? 1 : 0;

  Grid grid{{"problem", "solution", "case", "on", "outcome", ">old", ">new", ">change",
             fmt::format(">{:g}% interval", 100 * comparisons.confidence), ">threshold", "note"}};
  for (const Comparison* comparison : sorted) {
    const int count = alike[kind_of(*comparison)];
    const int place = may_share(*comparison) ? ++seen[kind_of(*comparison)] : 0;
    if (place < most_rows_alike || count == most_rows_alike) {
      Row& row = grid.rows.emplace_back(row_for(*comparison, comparison->case_name));
      std::ranges::move(measure_cells(*comparison, comparisons), std::back_inserter(row));
    } else if (place == most_rows_alike) {
      grid.rows.emplace_back(row_for(*comparison, fmt::format("and {} more", count - place + 1)))
          .push_back(outcome_cell(*comparison, comparisons));
    }
  }
  return grid;
}

std::string render_comparisons(const Comparisons& comparisons, bool color, bool every_row) {
  std::string text = fmt::format(
      "\n{} against {}  {}\n", paint(comparisons.new_label, Tone::bold, color),
      paint(comparisons.old_label, Tone::bold, color),
      paint(fmt::format("threshold {:g}%", 100 * comparisons.threshold), Tone::dim, color));
  text += terminal_table(comparison_grid(comparisons, every_row), color);
  if (const std::string counters = terminal_table(counter_change_grid(comparisons), color);
      !counters.empty())
    text += "\n  " + paint(counters_caption, Tone::dim, color) + "\n" + counters;
  if (!comparisons.notes.empty()) text += "\n";
  for (const std::string& note : comparisons.notes)
    text += "  " + paint(note, Tone::warning, color) + "\n";
  return text + "\n";
}

}  // namespace kj

#include "report/views/history_view.hpp"

#include <fmt/format.h>

#include "model/reports/json.hpp"
#include "report/views/comparison_view.hpp"
#include "report/views/summary.hpp"

namespace kj {

std::string short_label(const std::string& label) {
  constexpr std::size_t whole = 40, kept = 12;
  const bool is_commit =
      label.size() >= whole && label.find_first_not_of("0123456789abcdef") >= whole;
  return is_commit ? label.substr(0, kept) + (label.ends_with("-dirty") ? "-dirty" : "") : label;
}

Cell shift_cell(const Series& series, const Shift& shift) {
  const std::string from = short_label(series.points[shift.from].label);
  const std::string to = short_label(series.points[shift.to].label);
  const std::string change = change_text(shift.ratio);
  const Tone tone = shift.ratio > 1 ? Tone::bad : Tone::good;
  if (shift.kind == ShiftKind::step)
    return {fmt::format("step of {} at {} (after {})", change, to, from), tone};
  if (shift.kind == ShiftKind::creep)
    return {fmt::format("creep of {} from {} to {}", change, from, to), tone};
  return {fmt::format("{} since {}, unconfirmed: too few runs", change, to), Tone::warning};
}

Grid series_grid(std::span<const Series> series) {
  Grid grid{{"problem", "solution", "case", "on", ">commits", ">latest", ">noise", "changes"}};
  for (const Series& one : series) {
    const Result& latest = one.latest;
    grid.rows.push_back(
        {{latest.problem},
         {solution_label(latest)},
         {latest.case_name},
         {configuration_text(latest) + (latest.cache == "warm" ? ", warm" : "")},
         {std::to_string(one.points.size())},
         {seconds_text(one.points.back().seconds), Tone::bold},
         {one.points.size() > 2 ? fmt::format("{:.1f}%", 100 * one.noise) : "", Tone::dim},
         one.shifts.empty() ? Cell{one.points.size() > 3 ? "steady" : "too few commits", Tone::dim}
                            : shift_cell(one, one.shifts[0])});
    for (std::size_t i = 1; i < one.shifts.size(); ++i)
      grid.rows.emplace_back(grid.headings.size()).back() = shift_cell(one, one.shifts[i]);
  }
  return grid;
}

std::string series_json(std::span<const Series> series, const Words& refusals) {
  const auto write_series = [](JsonOut out, const Series& one) {
    out.set("machine", one.machine);
    out.set("problem", one.latest.problem);
    out.set("solution", one.latest.solution);
    out.set("case", one.latest.case_name);
    out.set("device", one.latest.device);
    out.set("threads", one.latest.threads);
    out.set("ranks", one.latest.ranks);
    out.set("cache", one.latest.cache);
    out.set("noise", one.noise);
    out.list("shifts", one.shifts, [&](JsonOut written, const Shift& shift) {
      written.set("kind",
                  std::array{"step", "creep", "unconfirmed"}[static_cast<std::size_t>(shift.kind)]);
      written.set("from", one.points[shift.from].label);
      written.set("to", one.points[shift.to].label);
      written.set("ratio", shift.ratio);
    });
    out.list("points", one.points, [](JsonOut written, const SeriesPoint& point) {
      written.set("commit", point.label);
      written.set("median_s", point.seconds);
      written.set("adjusted_s", point.adjusted_s);
    });
  };
  return json_text([&](JsonOut root) {
    root.set("schema", "kjudge-history/1");
    root.set("left_out", refusals);
    root.list("series", series, write_series);
  });
}

}  // namespace kj

#include "report/views/history_view.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "model/formats/json_values.hpp"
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
         {configuration_text(latest) + (latest.cache == CacheRule::warm ? ", warm" : "")},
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
  using Json = nlohmann::ordered_json;
  Json all = Json::array();
  for (const Series& one : series) {
    Json shifts = Json::array(), points = Json::array();
    for (const Shift& shift : one.shifts)
      shifts.push_back({{"kind", to_string(shift.kind)},
                        {"from", one.points[shift.from].label},
                        {"to", one.points[shift.to].label},
                        {"ratio", shift.ratio}});
    for (const SeriesPoint& point : one.points)
      points.push_back(
          {{"commit", point.label}, {"median_s", point.seconds}, {"adjusted_s", point.adjusted_s}});
    const Result& latest = one.latest;
    all.push_back({{"machine", one.machine},
                   {"problem", latest.problem},
                   {"solution", latest.solution},
                   {"case", latest.case_name},
                   {"device", to_string(latest.device)},
                   {"threads", latest.threads},
                   {"ranks", latest.ranks},
                   {"cache", to_string(latest.cache)},
                   {"noise", one.noise},
                   {"shifts", shifts},
                   {"points", points}});
  }
  return json_text({{"schema", "kjudge-history/1"}, {"left_out", refusals}, {"series", all}});
}

}  // namespace kj

#include "report/views/charts.hpp"

#include <fmt/format.h>

#include <cmath>

#include "report/rendering/escape.hpp"
#include "report/rendering/page.hpp"
#include "report/views/comparison_view.hpp"
#include "report/views/evaluation_page.hpp"
#include "report/views/formats.hpp"
#include "report/views/headline.hpp"
#include "report/views/history_view.hpp"
#include "report/views/summary.hpp"

namespace kj {
namespace {

std::string times_tick(double ratio) { return fmt::format("{:g}x", ratio); }
std::string change_tick(double ratio) {
  return fmt::format("{:+.3g}%", std::round(1e4 * (ratio - 1)) / 100);
}

int colour_of(const Words& solutions, const Result& result) {
  return static_cast<int>(std::ranges::find(solutions, result.solution) - solutions.begin());
}

// One bar for each timed result, case by case.
template <class Fill>
std::vector<Bar> bars_by_case(const ResultGroup& results, const Fill& fill) {
  const Words solutions = charted_solutions(results);
  const bool configurations_differ = group_by(results, configuration_text).size() > 1;
  std::vector<Bar> bars;
  for (const ResultGroup& group : group_by(results, &Result::case_name)) {
    for (const Result* result : group) {
      Bar bar{result->case_name,
              solution_label(*result) +
                  (configurations_differ ? ", " + configuration_text(*result) : ""),
              {},
              colour_of(solutions, *result)};
      if (result->time && fill(bar, *result)) bars.push_back(bar);
    }
  }
  return bars;
}

void add_roofs(Plot& plot, const Ceilings& ceilings, bool has_operations) {
  const auto [left, right] = std::ranges::minmax(plot.points, {}, &Point::x);
  const double from = left.x / 2, to = right.x * 2;
  const double bandwidth = std::max(ceilings.read_bytes_per_s, ceilings.copy_bytes_per_s),
               peak = ceilings.float32_operations_per_s;
  if (bandwidth <= 0 || peak <= 0) return;
  if (!has_operations) {
    plot.lines.push_back(
        {{from, bandwidth}, {to, bandwidth, fmt::format("memory, {:.0f} GB/s", bandwidth / 1e9)}});
    return;
  }
  const double ridge = peak / bandwidth, start = std::min(from, ridge / 2);
  plot.lines.push_back(
      {{start, start * bandwidth},
       {ridge, peak},
       {std::max(to, 2 * ridge), peak, fmt::format("float32, {:.0f} GFLOP/s", peak / 1e9)}});
}

}  // namespace

Words charted_solutions(const ResultGroup& results) {
  Words names;
  for (const Result* result : results) {
    if (result->time && !contains(names, result->solution)) names.push_back(result->solution);
  }
  return names;
}

Drawing speedup_chart(const ResultGroup& results) {
  return bar_chart(bars_by_case(results,
                                [](Bar& bar, const Result& result) {
                                  if (!result.speedup || result.speedup->over == result.solution)
                                    return false;
                                  bar.ratio = result.speedup->ratio;
                                  bar.label += ": " + times_text(bar.ratio.median);
                                  return true;
                                }),
                   times_tick);
}

Drawing samples_chart(const ResultGroup& results) {
  return bar_chart(bars_by_case(results,
                                [](Bar& bar, const Result& result) {
                                  constexpr std::size_t most_dots = 200;
                                  const std::vector<double>& samples = result.time->samples.values;
                                  for (std::size_t i = 0; i < samples.size();
                                       i += 1 + samples.size() / most_dots)
                                    bar.dots.push_back(samples[i] / result.time->seconds.median);
                                  bar.label += ": " + seconds_text(result.time->seconds.median);
                                  return !samples.empty();
                                }),
                   times_tick);
}

Drawing roofline_chart(const ResultGroup& results, const MachineInfo& machine) {
  ResultGroup placed = results;
  std::erase_if(placed, [](const Result* result) {
    return !result->time || !result->floor || result->floor->bytes <= 0;
  });
  if (placed.empty()) return {};
  const bool has_operations = std::ranges::all_of(
      placed, [](const Result* result) { return result->floor->operations > 0; });
  Plot plot{
      .x_title = has_operations ? "GFLOP/s, by operations per byte" : "GB/s, by the bytes moved",
      .x_text =
          [=](double x) {
            return has_operations ? fmt::format("{:g}", x) : fmt::format("{:g} MB", x / 1e6);
          },
      .y_text = [](double y) { return fmt::format("{:g}", y / 1e9); }};
  const Words solutions = charted_solutions(results);
  for (const Result* result : placed) {
    const Floor& floor = *result->floor;
    const double seconds = result->time->seconds.median;
    plot.points.push_back({has_operations ? floor.operations / floor.bytes : floor.bytes,
                           (has_operations ? floor.operations : floor.bytes) / seconds,
                           fmt::format("{} on {}: {}", result->solution, result->case_name,
                                       share_text(floor.seconds / seconds)),
                           colour_of(solutions, *result)});
  }
  for (const ResultGroup& alike : group_by(placed, [](const Result& result) {
         return to_string(result.device) + configuration_text(result);
       })) {
    const auto ceilings = std::ranges::find_if(machine.ceilings, [&](const Ceilings& one) {
      return one.device == alike[0]->device &&
             (one.device != Device::cpu || one.threads == alike[0]->threads * alike[0]->ranks);
    });
    if (ceilings != machine.ceilings.end()) add_roofs(plot, *ceilings, has_operations);
  }
  return scatter_plot(plot);
}

Drawing change_chart(const Comparisons& comparisons) {
  std::vector<Bar> bars;
  for (const Comparison& one : comparisons.cases) {
    const int colour = one.outcome == Change::slower ? 5 : one.outcome == Change::faster ? 2 : 7;
    if (one.ratio)
      bars.push_back({one.problem + ", " + one.new_solution,
                      one.case_name + ": " + change_text(one.ratio->median), *one.ratio, colour});
  }
  return bar_chart(bars, change_tick);
}

Drawing leaderboard_chart(const Leaderboard& leaderboard) {
  constexpr std::size_t most_bars = 30;
  std::vector<Bar> bars;
  for (const Standing& one : leaderboard.standings) {
    if (one.place > 0 && bars.size() < most_bars)
      bars.push_back(
          {"", fmt::format("{}. {}: {}", one.place, one.name, times_text(one.speedup.median)),
           one.speedup, one.place == 1 ? 2 : 0});
  }
  return bar_chart(bars, times_tick);
}

Drawing trend_chart(const Series& series) {
  constexpr std::size_t most_points = 150;
  const std::vector<SeriesPoint>& points = series.points;
  Plot plot{
      .lines = {{}},
      .x_title = short_label(points.front().label) + " to " + short_label(points.back().label),
      .y_text = seconds_text,
      .height = 150};
  const std::size_t step = 1 + points.size() / most_points;
  for (std::size_t i = (points.size() - 1) % step; i < points.size(); i += step) {
    plot.points.push_back({static_cast<double>(i), points[i].adjusted_s,
                           short_label(points[i].label) + ": " + seconds_text(points[i].seconds)});
    plot.lines[0].push_back({static_cast<double>(i), points[i].level_s});
  }
  return scatter_plot(plot);
}

// The geometric means of each problem, or the leaderboard, or the changes.
std::string as_svg(const Subject& subject) {
  const Report& report = subject.report;
  std::vector<Bar> bars;
  for (const ResultGroup& problem : group_by(group_of(report.results), &Result::problem)) {
    for (const Means& means : means_of(problem)) {
      if (means.speedup <= 0 || means.solution->speedup->over == means.solution->solution) continue;
      bars.push_back({problem[0]->problem,
                      solution_label(*means.solution) + ": " + times_text(means.speedup),
                      {means.speedup, means.speedup, means.speedup},
                      means.solution->role == Role::peer ? 7 : 0});
    }
  }
  const Drawing drawing = report.comparisons   ? change_chart(*report.comparisons)
                          : report.leaderboard ? leaderboard_chart(*report.leaderboard)
                          : report.evaluation  ? fast_p_chart(*report.evaluation)
                                               : bar_chart(bars, times_tick);
  const std::string title =
      report.comparisons || report.leaderboard ? headline_of(report).text
      : report.evaluation                      ? std::string(fast_p_caption)
                          : "Speed-up over the baseline, as a geometric mean over the timed cases";
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="680" height="{0}" viewBox="0 0 680 {0}" role="img">
<title>{1}</title><style>{2}</style><rect width="680" height="{0}" rx="8" class="paper"/>
<text x="20" y="26" class="bold">{1}</text>
<svg x="20" y="40" width="640" height="{3}">
{4}</svg></svg>
)",
      drawing.height + 52, markup_text(title), chart_style(), drawing.height, drawing.elements);
}

}  // namespace kj

#include "report/views/leaderboard_view.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/reports/marks.hpp"
#include "report/rendering/escape.hpp"
#include "report/views/summary.hpp"

namespace kj {

std::string leaderboard_tally(const Leaderboard& leaderboard) {
  const auto unranked = std::ranges::count(leaderboard.standings, 0, &Standing::place);
  const auto ranked = std::ssize(leaderboard.standings) - unranked;
  return fmt::format("{}: {} ranked, {} unranked", leaderboard.problem, ranked, unranked);
}

Grid ranked_grid(const Report& report) {
  const Leaderboard& leaderboard = *report.leaderboard;
  const Marks marks = marks_in(report);
  Grid grid{{">rank", "entry", ">speed-up", ">95% interval", ">time", ">roofline", ">memory",
             ">prepare", "timed", "marked"}};
  for (const Standing& one : leaderboard.standings) {
    if (one.place == 0) continue;
    grid.rows.push_back(
        {{std::to_string(one.place), one.place == 1 ? Tone::good : Tone::plain},
         {one.name},
         {times_text(one.speedup.median), Tone::bold},
         {times_text(one.speedup.low) + " to " + times_text(one.speedup.high), Tone::dim},
         {seconds_text(one.seconds)},
         {one.roofline > 0 ? share_text(one.roofline) : ""},
         {bytes_text(one.memory_bytes)},
         {seconds_text(one.prepare_s)},
         {one.is_finalist ? "with the leaders" : "in a group", Tone::dim},
         {mark_on(marks, leaderboard.problem, one.name), Tone::warning}});
  }
  return grid;
}

Grid unranked_grid(const Leaderboard& leaderboard) {
  constexpr std::size_t most_reason_bytes = 240;
  Grid grid{{"unranked", ">passed", "why"}};
  for (const Standing& one : leaderboard.standings) {
    if (one.place == 0)
      grid.rows.push_back({{one.name},
                           {fmt::format("{} of {}", one.passed, one.required)},
                           {shortened(one.reason, most_reason_bytes), Tone::warning}});
  }
  return grid;
}

Words leaderboard_lines(const Leaderboard& leaderboard) {
  Words shares;
  for (const FastShare& fast : leaderboard.fast_p)
    shares.push_back(fmt::format("fast_{:g} {:.0f}%", fast.p, 100 * fast.share));
  Words lines{fmt::format("Speed-ups are over {}, as geometric means over {}.",
                          leaderboard.baseline, join(leaderboard.cases, ", ")),
              "An entry's rank is 1 plus the number that are significantly faster.",
              "Correct, and more than p times as fast: " + join(shares, ", ")};
  append(lines, leaderboard.notes);
  return lines;
}

std::string render_leaderboard(const Report& report, bool color) {
  const Leaderboard& leaderboard = *report.leaderboard;
  std::string text = "\n";
  for (const Grid& grid : {ranked_grid(report), unranked_grid(leaderboard)}) {
    if (!grid.rows.empty()) text += terminal_table(grid, color) + "\n";
  }
  for (const std::string& line : leaderboard_lines(leaderboard))
    text += paint(line, Tone::dim, color) + "\n";
  return text;
}

}  // namespace kj

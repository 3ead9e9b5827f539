#include "report/views/leaderboard_view.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "report/views/summary.hpp"

namespace kj {

std::string ranking_tally(const Ranking& ranking) {
  const auto unranked = std::ranges::count(ranking.placings, 0, &Placing::rank);
  const auto ranked = std::ssize(ranking.placings) - unranked;
  return fmt::format("{}: {} ranked, {} unranked", ranking.problem, ranked, unranked);
}

Grid ranked_grid(const Ranking& ranking) {
  Grid grid{{">rank", "entry", ">speed-up", ">95% interval", ">time", ">roofline", ">memory",
             ">prepare", "timed"}};
  for (const Placing& one : ranking.placings) {
    if (one.rank == 0) continue;
    grid.rows.push_back(
        {{std::to_string(one.rank), one.rank == 1 ? Tone::good : Tone::plain},
         {one.name},
         {times_text(one.speedup.median), Tone::bold},
         {times_text(one.speedup.low) + " to " + times_text(one.speedup.high), Tone::dim},
         {seconds_text(one.seconds)},
         {one.roofline > 0 ? share_text(one.roofline) : ""},
         {bytes_text(one.memory_bytes)},
         {seconds_text(one.prepare_s)},
         {one.is_finalist ? "with the leaders" : "in a group", Tone::dim}});
  }
  return grid;
}

Grid unranked_grid(const Ranking& ranking) {
  constexpr std::size_t most_reason_bytes = 240;
  Grid grid{{"unranked", ">passed", "why"}};
  for (const Placing& one : ranking.placings) {
    if (one.rank == 0)
      grid.rows.push_back({{one.name},
                           {fmt::format("{} of {}", one.passed, one.required)},
                           {one.reason.substr(0, most_reason_bytes), Tone::warning}});
  }
  return grid;
}

Words ranking_lines(const Ranking& ranking) {
  Words shares;
  for (const FastShare& fast : ranking.fast_p)
    shares.push_back(fmt::format("fast_{:g} {:.0f}%", fast.p, 100 * fast.share));
  Words lines{fmt::format("Speed-ups are over {}, as geometric means over {}.", ranking.anchor,
                          join(ranking.cases, ", ")),
              "An entry's rank is 1 plus the number that are significantly faster.",
              "Correct, and more than p times as fast: " + join(shares, ", ")};
  lines.insert(lines.end(), ranking.notes.begin(), ranking.notes.end());
  return lines;
}

std::string render_ranking(const Ranking& ranking, bool color) {
  std::string text = "\n";
  for (const Grid& grid : {ranked_grid(ranking), unranked_grid(ranking)}) {
    if (!grid.rows.empty()) text += terminal_table(grid, color) + "\n";
  }
  for (const std::string& line : ranking_lines(ranking))
    text += paint(line, Tone::dim, color) + "\n";
  return text;
}

}  // namespace kj

#include "report/views/scaling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/system/text.hpp"
#include "report/rendering/grid.hpp"

namespace kj {
namespace {

std::optional<std::int64_t> most_sent(const Result& result, std::int64_t Traffic::* amount) {
  std::optional<std::int64_t> most;
  if (!result.usage) return most;
  for (const RankUsage& rank : result.usage->ranks) {
    if (rank.sent) most = std::max(most.value_or(0), (*rank.sent).*amount);
  }
  return most;
}

std::vector<Cell> scaling_row(const Result& result, const Result& base) {
  const double speedup = base.time->seconds.median / result.time->seconds.median;
  const double growth =
      static_cast<double>(result.ranks * result.threads) / (base.ranks * base.threads);
  const bool is_base = &result == &base;
  return {{is_base ? result.case_name : ""},
          {is_base ? result.solution : ""},
          {std::to_string(result.ranks)},
          {std::to_string(result.threads)},
          {seconds_text(result.time->seconds.median), Tone::bold},
          {fmt::format("{:.2f}x", speedup)},
          {fmt::format("{:.0f}%", 100 * speedup / growth)},
          {bytes_sent_text(result)},
          {result.time->is_oversubscribed ? "oversubscribed" : "", Tone::warning}};
}

}  // namespace

std::string render_scaling(const ResultGroup& results, bool color) {
  std::map<std::pair<std::string, std::string>, std::vector<const Result*>> series;
  for (const Result* result : results) {
    if (result->time) series[{result->case_name, result->solution}].push_back(result);
  }
  Grid table{{"scaling", "solution", ">ranks", ">threads each", ">time", ">speed-up", ">efficiency",
              ">sent/rank", ""}};
  for (auto& [key, points] : series) {
    std::ranges::sort(points, {},
                      [](const Result* point) { return std::pair(point->ranks, point->threads); });
    if (points.front()->ranks == points.back()->ranks) continue;
    for (const Result* point : points) table.rows.push_back(scaling_row(*point, *points.front()));
  }
  return table.rows.empty() ? "" : "\n" + terminal_table(table, color);
}

std::string bytes_sent_text(const Result& result) {
  const std::optional<std::int64_t> bytes = most_sent(result, &Traffic::bytes);
  return bytes ? bytes_text(*bytes) : "";
}

std::string messages_sent_text(const Result& result) {
  const std::optional<std::int64_t> messages = most_sent(result, &Traffic::messages);
  return messages ? std::to_string(*messages) : "";
}

}  // namespace kj

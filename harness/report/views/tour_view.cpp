#include "report/views/tour_view.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "report/views/summary.hpp"

namespace kj {
namespace {

// The widths are fixed, since the lines below are not known yet.
std::string tour_line(const std::string& problem, const Cell& verdict, const Row& timing,
                      TerminalStyle style) {
  constexpr std::array widths{8, 8, 9, 8, 0};
  std::string line = fmt::format("{:<21}  ", printable(problem)) +
                     paint(fmt::format("{:<12}", verdict.text), verdict.tone, style.color);
  for (std::size_t i = 0; i < timing.size(); ++i) {
    line += "  " +
            paint(fmt::format("{:>{}}", timing[i].text, widths.at(i)), timing[i].tone, style.color);
  }
  return line + "\n";
}

// It is of all the solutions that can fail the run, and not only of the one that is shown.
Cell tour_verdict(const ResultGroup& own) {
  if (const auto fault = std::ranges::find_if(own, is_fault, &Result::verdict); fault != own.end())
    return verdict_cell(**fault);
  const auto passed = std::ranges::count(own, Verdict::pass, &Result::verdict);
  if (passed == 0) return {to_string(Verdict::skipped), Tone::dim};
  return {fmt::format("{} pass", passed), Tone::good};
}

Row tour_timing(const ResultGroup& timed, const ResultGroup& all) {
  const auto seconds = [](const Result* one) { return one->time->seconds.median; };
  ResultGroup longest = timed;
  std::erase_if(longest, [&name = std::ranges::max(timed, {}, seconds)->case_name](
                             const Result* one) { return one->case_name != name; });
  const Result& best = *std::ranges::min(longest, {}, seconds);
  const double over_peer = over_fastest_peer(best, all);
  return {{seconds_text(seconds(&best)), Tone::bold},
          {best.speedup ? times_text(best.speedup->ratio.median) : ""},
          {over_peer > 0 ? times_text(over_peer) : ""},
          {best.floor ? share_text(best.floor->seconds / seconds(&best)) : ""},
          {best.solution + " on " + best.case_name, Tone::dim}};
}

}  // namespace

std::string render_tour_heading(TerminalStyle style) {
  const Row headings{{"time"}, {"speed-up"}, {"over peer"}, {"roofline"}, {"timed"}};
  return "\n" +
         paint(std::string(trim(tour_line("problem", {"verdict"}, headings, {}))), Tone::dim,
               style.color) +
         "\n";
}

std::string render_tour_stop(const ResultGroup& results, TerminalStyle style) {
  if (results.empty()) return "";
  ResultGroup own = results;
  std::erase_if(own, [](const Result* one) { return !one->can_fail_run; });
  const ResultGroup timed = timed_among(own);

  std::string text;
  for (const ResultGroup& device :
       group_by(timed, [](const Result& one) { return to_string(one.device); })) {
    text += text.empty() ? tour_line(results[0]->problem, tour_verdict(own),
                                     tour_timing(device, results), style)
                         : tour_line("", {}, tour_timing(device, results), style);
  }
  if (text.empty()) text = tour_line(results[0]->problem, tour_verdict(own), {}, style);
  const std::string faults = render_faults(own, style);
  return faults.empty() ? text : text + faults + "\n";
}

}  // namespace kj

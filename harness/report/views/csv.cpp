// CSV: a row for each result.
#include <fmt/format.h>

#include <algorithm>

#include "model/reports/leaderboard.hpp"
#include "model/reports/marks.hpp"
#include "report/rendering/escape.hpp"
#include "report/views/formats.hpp"

namespace kj {
namespace {

using CsvRow = std::vector<std::pair<const char*, std::string>>;

std::string csv_number(std::optional<double> number) {
  return number ? fmt::format("{}", *number) : "";
}

CsvRow csv_row(const Report& report, const Result& result, const Marks& marks) {
  const auto when = [](bool has, const auto& get) {
    return csv_number(has ? std::optional<double>(get()) : std::nullopt);
  };
  const bool timed = result.time.has_value();
  CsvRow row{
      {"problem", csv_text(result.problem)},
      {"solution", csv_text(result.solution)},
      {"case", csv_text(result.case_name)},
      {"device", to_string(result.device)},
      {"threads", std::to_string(result.threads)},
      {"ranks", std::to_string(result.ranks)},
      {"cache", to_string(result.cache)},
      {"verdict", to_string(result.verdict())},
      {"median_s", when(timed, [&] { return result.time->seconds.median; })},
      {"low_s", when(timed, [&] { return result.time->seconds.low; })},
      {"high_s", when(timed, [&] { return result.time->seconds.high; })},
      {"speedup", when(result.speedup.has_value(), [&] { return result.speedup->ratio.median; })},
      {"roofline", when(timed && result.floor,
                        [&] { return result.floor->seconds / result.time->seconds.median; })},
      {"error_ratio", csv_number(result.error_ratio)},
      {"prepare_s", when(result.usage.has_value(), [&] { return result.usage->prepare_s; })},
      {"extra_memory_bytes", result.usage ? std::to_string(result.usage->extra_memory_bytes) : ""},
      {"cause", csv_text(result.failure ? result.failure->cause : "")},
      {"commit", csv_text(report.commit)},
      {"created", csv_text(report.created)}};
  if (report.leaderboard) {
    const auto standing =
        std::ranges::find(report.leaderboard->standings, result.solution, &Standing::name);
    row.emplace_back("rank", standing != report.leaderboard->standings.end() && standing->place > 0
                                 ? std::to_string(standing->place)
                                 : "");
  }
  if (report.comparisons) {
    const auto& cases = report.comparisons->cases;
    const auto found = std::ranges::find_if(cases, [&](const Comparison& one) {
      return std::tie(one.case_name, one.problem, one.new_solution, one.threads, one.ranks) ==
             std::tie(result.case_name, result.problem, result.solution, result.threads,
                      result.ranks);
    });
    row.emplace_back("outcome", found == cases.end() ? "" : to_string(found->outcome));
    row.emplace_back(
        "ratio", when(found != cases.end() && found->ratio, [&] { return found->ratio->median; }));
  }
  const CallTrace work = result.work.value_or(CallTrace{});
  row.emplace_back("kernels", csv_text(join(names_in(work.kernels), "; ")));
  row.emplace_back("library_calls", csv_text(join(names_in(work.library_calls), "; ")));
  row.emplace_back("mark", csv_text(mark_on(marks, result.problem, result.solution)));
  return row;
}

}  // namespace

std::string as_csv(const Subject& subject) {
  const Marks marks = marks_in(subject.report);
  Words headings;
  for (const auto& [heading, value] : csv_row(subject.report, {}, marks))
    headings.emplace_back(heading);
  std::string text = join(headings, ",") + "\n";
  for (const Result& result : subject.report.results) {
    Words values;
    for (const auto& [heading, value] : csv_row(subject.report, result, marks))
      values.push_back(value);
    text += join(values, ",") + "\n";
  }
  return text;
}

}  // namespace kj

#include "report/views/counter_view.hpp"

#include <fmt/format.h>

#include <set>
#include <utility>

#include "report/views/comparison_view.hpp"

namespace kj {
namespace {

constexpr std::size_t most_counted_cases = 12;

ResultGroup shown_counts(const ResultGroup& results, bool is_verbose) {
  ResultGroup shown = results;
  std::erase_if(shown, [](const Result* result) { return !result->counters; });
  if (is_verbose || group_by(results, &Result::case_name).size() <= most_counted_cases)
    return shown;
  std::erase_if(shown, [](const Result* result) { return !result->is_on_timed_case(); });
  // A file of many cases is a test of answers.
  if (group_by(shown, &Result::case_name).size() > most_counted_cases)
    std::erase_if(shown, [](const Result* result) { return result->case_kind == CaseKind::file; });
  return shown;
}

// Empty for 0, so that a column of zeros is left out.
Cell count_cell(std::int64_t count) { return {count == 0 ? "" : std::to_string(count)}; }

Cell quotient_cell(std::int64_t count, std::int64_t divisor, int digits, Tone tone) {
  if (count == 0 || divisor == 0) return {};
  return {fmt::format("{:.{}f}", static_cast<double>(count) / static_cast<double>(divisor), digits),
          tone};
}

// Starts a row with the case, the solution and, if there are several, the ranks.
Row counted_subject(const Result& result) {
  return {{result.case_name},
          {result.solution},
          {result.ranks > 1 ? counted(result.ranks, "rank") : ""}};
}

std::set<const LineCounts*> most_wasteful_lines(const Counters& counters) {
  std::set<const LineCounts*> lines;
  for (const auto member :
       {&Counts::global_load_sectors, &Counts::global_store_sectors, &Counts::shared_bank_conflicts,
        &Counts::atomics, &Counts::divergent_branches}) {
    const auto count_of = [&](const LineCounts& line) { return line.counts.*member; };
    const auto worst = std::ranges::max_element(counters.worst_lines, {}, count_of);
    if (worst != counters.worst_lines.end() && count_of(*worst) > 0) lines.insert(&*worst);
  }
  return lines;
}

}  // namespace

Grid counter_grid(const ResultGroup& results, bool is_verbose) {
  Grid grid{{"case", "solution", "on", ">load sectors", ">/least", ">store sectors", ">/least",
             ">bank conflicts", ">atomics", ">barriers", ">divergent", ">launches", ">copied",
             ">library calls"}};
  for (const Result* result : shown_counts(results, is_verbose)) {
    const Counts& total = result->counters->total;
    const LeastSectors& least = result->counters->least;
    append(grid.rows.emplace_back(counted_subject(*result)),
           {{std::to_string(total.global_load_sectors)},
            quotient_cell(total.global_load_sectors, least.loads, 2, Tone::bold),
            {std::to_string(total.global_store_sectors)},
            quotient_cell(total.global_store_sectors, least.stores, 2, Tone::bold),
            count_cell(total.shared_bank_conflicts),
            count_cell(total.atomics),
            count_cell(total.barriers),
            count_cell(total.divergent_branches),
            count_cell(total.launches),
            {total.copied_bytes == 0 ? "" : bytes_text(total.copied_bytes)},
            count_cell(total.library_calls)});
  }
  return grid;
}

Grid worst_line_grid(const ResultGroup& results, bool is_verbose) {
  Grid grid{{"case", "solution", "on", "worst lines", ">load sectors", ">/request",
             ">store sectors", ">/request", ">bank conflicts", ">atomics", ">barriers",
             ">divergent"}};
  for (const Result* result : shown_counts(results, is_verbose)) {
    const std::set<const LineCounts*> worst = most_wasteful_lines(*result->counters);
    Row subject = counted_subject(*result);
    for (const LineCounts& line : result->counters->worst_lines) {
      const Counts& counts = line.counts;
      const bool has_column = counts.global_load_sectors + counts.global_store_sectors +
                                  counts.shared_bank_conflicts + counts.atomics + counts.barriers +
                                  counts.divergent_branches >
                              0;
      if (is_verbose ? !has_column : !worst.contains(&line)) continue;
      append(
          grid.rows.emplace_back(std::exchange(subject, Row(subject.size()))),
          {{place_of(line)},
           count_cell(counts.global_load_sectors),
           quotient_cell(counts.global_load_sectors, counts.global_load_requests, 1, Tone::dim),
           count_cell(counts.global_store_sectors),
           quotient_cell(counts.global_store_sectors, counts.global_store_requests, 1, Tone::dim),
           count_cell(counts.shared_bank_conflicts),
           count_cell(counts.atomics),
           count_cell(counts.barriers),
           count_cell(counts.divergent_branches)});
    }
  }
  return grid;
}

Grid counter_change_grid(const Comparisons& comparisons) {
  std::set<std::pair<std::string, std::string>> solutions;
  for (const Comparison& one : comparisons.cases) {
    if (!one.counters.empty()) solutions.emplace(one.problem, one.new_solution);
  }
  Grid grid{{"solution", "case", "counter", ">old", ">new", ">change", "where"}};
  for (const Comparison& one : comparisons.cases) {
    Row subject{{solutions.size() > 1 ? one.new_solution + " on " + one.problem : ""},
                {one.case_name}};
    for (const CounterChange& change : one.counters) {
      const bool rose = change.new_count > change.old_count;
      append(grid.rows.emplace_back(std::exchange(subject, Row(subject.size()))),
             {{change.name},
              {std::to_string(change.old_count)},
              {std::to_string(change.new_count)},
              {change.old_count == 0 ? ""
                                     : change_text(static_cast<double>(change.new_count) /
                                                   static_cast<double>(change.old_count)),
               rose ? Tone::warning : Tone::good},
              {rose || change.place.empty() ? change.place : "was at " + change.place}});
    }
  }
  return grid;
}

}  // namespace kj

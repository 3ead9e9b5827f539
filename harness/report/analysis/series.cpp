#include "report/analysis/series.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/system/text.hpp"
#include "report/analysis/drift.hpp"

namespace kj {
namespace {

struct Observation {
  const Report* report;
  const Result* result;
  Controls controls;
};

// The runs of each commit, in order.
using Observations = std::vector<std::vector<Observation>>;
using Logs = std::vector<double>;

// The times, less what one control saw of the machine. A baseline that has changed starts afresh
// from where the last left off. Empty if too few runs have the control.
Logs adjusted_by(const Observations& commits, double Controls::* control) {
  std::map<std::string, Logs> eras;
  const auto era_of = [&](const Observation& one) {
    return control == &Controls::baseline ? one.controls.baseline_hash : "";
  };
  std::size_t runs = 0, seen = 0;
  for (const auto& commit : commits) {
    for (const Observation& one : commit) {
      ++runs;
      if (control == nullptr || one.controls.*control <= 0) continue;
      eras[era_of(one)].push_back(std::log(one.controls.*control));
      ++seen;
    }
  }
  if (control != nullptr && 2 * seen <= runs) return {};
  std::map<std::string, double> usual;
  for (const auto& [era, logs] : eras) usual[era] = median(logs);
  Logs adjusted;
  for (const auto& commit : commits) {
    Logs logs;
    for (const Observation& one : commit) {
      const bool has = control != nullptr && one.controls.*control > 0;
      logs.push_back(std::log(one.result->time->seconds.median) -
                     (has ? std::log(one.controls.*control) - usual[era_of(one)] : 0));
    }
    adjusted.push_back(median(logs));
  }
  return adjusted;
}

// True unless this view of the times shows less than half of the shift.
bool bears_out(const Logs& logs, const Shift& shift) {
  constexpr std::size_t reach = 5;
  const std::span all(logs);
  const std::size_t width = shift.kind == ShiftKind::creep
                                ? std::clamp<std::size_t>((shift.to - shift.from) / 6, 1, reach)
                                : reach;
  const std::span before = all.first(shift.from + 1).last(std::min(width, shift.from + 1));
  const std::span after = all.subspan(shift.to).first(std::min(width, all.size() - shift.to));
  const double seen = median({after.begin(), after.end()}) - median({before.begin(), before.end()});
  return seen / std::log(shift.ratio) > 0.5;
}

Series analyse(const Observations& commits, double threshold) {
  const Observation& last = commits.back().back();
  Series series{model_of(*last.report, *last.result), *last.result};
  const Logs measured = adjusted_by(commits, nullptr);
  std::vector<Logs> views;
  for (const auto control : {&Controls::baseline, &Controls::floor, &Controls::ceiling}) {
    if (Logs logs = adjusted_by(commits, control); !logs.empty()) views.push_back(std::move(logs));
  }
  // The steadiest view finds the shifts. One that a control shares is the machine's.
  views.push_back(measured);
  const Logs& steadiest = *std::ranges::min_element(views, {}, noise_of);
  const Fit fit = fit_shifts(steadiest, threshold);
  series.noise = fit.noise;
  for (const Shift& shift : fit.shifts) {
    if (std::ranges::all_of(views, [&](const Logs& view) { return bears_out(view, shift); }))
      series.shifts.push_back(shift);
  }
  for (std::size_t i = 0; i < commits.size(); ++i) {
    const Report& report = *commits[i][0].report;
    series.points.push_back({report.commit.empty() ? report.created : report.commit,
                             std::exp(measured[i]), std::exp(steadiest[i]),
                             std::exp(fit.levels[i])});
  }
  return series;
}

}  // namespace

std::vector<Series> series_of(std::span<const Report> reports, double threshold) {
  std::map<std::string, Observations> all;
  for (const Report& report : reports) {
    for (const Result& result : report.results) {
      if (!result.time) continue;
      Observations& commits =
          all[join({model_of(report, result), result.problem, result.solution, result.case_name,
                    result.case_hash, to_string(result.device), to_string(result.cache),
                    std::to_string(result.threads), std::to_string(result.ranks)},
                   "\n")];
      // Each run with uncommitted changes may be of other code.
      if (commits.empty() || report.commit.empty() || report.commit.ends_with("-dirty") ||
          commits.back()[0].report->commit != report.commit)
        commits.emplace_back();
      commits.back().push_back({&report, &result, controls_of(report, result)});
    }
  }
  std::vector<Series> series;
  series.reserve(all.size());
  for (const auto& [key, commits] : all) series.push_back(analyse(commits, threshold));
  return series;
}

}  // namespace kj

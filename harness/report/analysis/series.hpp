// Each case's times by commit, and what changed in them. docs/history.md has the method.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/reports/report.hpp"
#include "report/analysis/shifts.hpp"

namespace kj {

/// The runs of one commit.
struct SeriesPoint {
  std::string label{};    ///< The commit, or else when the run began.
  double seconds = 0;     ///< As measured.
  double adjusted_s = 0;  ///< With the machine's drift taken out.
  double level_s = 0;     ///< The line fitted to the adjusted times.
};

/// One solution on one case and configuration, on one model of CPU or GPU.
struct Series {
  std::string machine{};
  Result latest{};
  std::vector<SeriesPoint> points{};  ///< The oldest first. Never empty.
  std::vector<Shift> shifts{};
  double noise = 0;  ///< The standard deviation of an adjusted time, as a share of it.
};

/// Of reports in the order of their commits. A shift must be beyond `threshold`.
std::vector<Series> series_of(std::span<const Report> reports, double threshold);

}  // namespace kj

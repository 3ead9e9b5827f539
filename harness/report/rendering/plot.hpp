// Charts as SVG. Horizontal positions are percentages, so a chart fills any width and its text
// keeps its size. Labels are plain text.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/statistics/estimate.hpp"

namespace kj {

struct Bar {
  std::string group;  ///< Is written above the first bar that has it.
  std::string label;
  Estimate ratio;
  int series = 0;
  std::vector<double> dots{};  ///< If any, they are drawn in place of the bar.
};

struct Drawing {
  std::string elements;
  int height = 0;
};

using TickText = std::function<std::string(double)>;

/// Bars from 1 to each ratio, on a logarithmic axis, with their intervals.
Drawing bar_chart(const std::vector<Bar>& bars, const TickText& tick_text);

struct Point {
  double x = 0, y = 0;
  std::string title{};
  int series = 0;
};

struct Plot {
  std::vector<Point> points{};
  std::vector<std::vector<Point>> lines{};
  std::string x_title{};
  TickText x_text{};  ///< If set, x is logarithmic too. Else it has no ticks.
  TickText y_text{};
  int height = 260;
};

/// On a logarithmic y axis. Values on such an axis are positive.
Drawing scatter_plot(const Plot& plot);

/// The share of `total` values that lie above x. Those that are not listed lie below every x.
struct ShareCurve {
  std::string label;
  std::vector<double> values;
  std::size_t total = 1;
};

/// As steps, on a logarithmic x axis that holds 1.
Drawing share_chart(const std::vector<ShareCurve>& curves, const TickText& tick_text);

/// For a page. `title` is read out in place of the picture.
std::string inline_svg(const Drawing& drawing, const std::string& title);

/// The class that gives a series its colour.
std::string series_class(int series);

}  // namespace kj

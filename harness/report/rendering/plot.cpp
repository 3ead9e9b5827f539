#include "report/rendering/plot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/system/text.hpp"
#include "report/rendering/escape.hpp"

namespace kj {
namespace {

class Scale {
 public:
  /// The values, with a margin, run from `from` to `to`.
  Scale(const std::vector<double>& values, double from, double to, bool is_logarithmic = true)
      : from_(from), to_(to), is_logarithmic_(is_logarithmic) {
    const auto [least, most] = std::ranges::minmax(values);
    const double margin = std::max(0.04 * (warped(most) - warped(least)), 0.02);
    low_ = warped(least) - margin;
    high_ = warped(most) + margin;
  }

  double operator()(double value) const {
    return from_ + (to_ - from_) * (std::clamp(warped(value), low_, high_) - low_) / (high_ - low_);
  }

  /// A handful of round values.
  [[nodiscard]] std::vector<double> ticks() const {
    const double low = std::exp(low_), high = std::exp(high_);
    std::vector<double> ticks;
    if (high / low < 4) {
      const double unit = std::pow(10, std::floor(std::log10((high - low) / 2.5)));
      const double step = unit * ((high - low) / unit > 12 ? 5 : (high - low) / unit > 5 ? 2 : 1);
      for (auto i = std::llround(std::ceil(low / step)); static_cast<double>(i) * step <= high; ++i)
        ticks.push_back(static_cast<double>(i) * step);
      return ticks;
    }
    const int stride = 1 + static_cast<int>(std::log10(high / low) / 5);
    for (int power = static_cast<int>(std::floor(std::log10(low))); power <= std::log10(high);
         power += stride) {
      for (const double digit : high / low < 60 ? std::vector{1.0, 2.0, 5.0} : std::vector{1.0}) {
        if (const double tick = digit * std::pow(10, power); tick >= low && tick <= high)
          ticks.push_back(tick);
      }
    }
    return ticks;
  }

 private:
  [[nodiscard]] double warped(double value) const {
    return is_logarithmic_ ? std::log(std::max(value, 1e-100)) : value;
  }

  double from_, to_, low_ = 0, high_ = 1;
  bool is_logarithmic_;
};

std::string svg_line(double x1, double y1, double x2, double y2, const std::string& style) {
  return fmt::format(R"(<line x1="{:.2f}%" y1="{:.1f}" x2="{:.2f}%" y2="{:.1f}" class="{}"/>)", x1,
                     y1, x2, y2, style);
}

std::string svg_text(double x, double y, const std::string& text, const char* style,
                     const char* anchor = "start") {
  return fmt::format("<text x=\"{:.2f}%\" y=\"{:.1f}\" class=\"{}\" text-anchor=\"{}\">{}</text>\n",
                     x, y, style, anchor, markup_text(text));
}

std::string svg_dot(double x, double y, double radius, int series, const std::string& title) {
  return fmt::format(R"(<circle cx="{:.2f}%" cy="{:.1f}" r="{}" class="dot {}">{}</circle>)", x, y,
                     radius, series_class(series),
                     title.empty() ? "" : "<title>" + markup_text(title) + "</title>");
}

std::string drawn_bar(const Bar& bar, const Scale& x, double y) {
  std::string drawn;
  for (const double dot : bar.dots) drawn += svg_dot(x(dot), y, 3.5, bar.series, "");
  if (!bar.dots.empty()) return drawn;
  const double left = std::min(x(1), x(bar.ratio.median));
  return fmt::format(
             R"(<rect x="{:.2f}%" y="{:.1f}" width="{:.2f}%" height="9" rx="2" class="fill {}"/>)",
             left, y - 4.5, std::max(std::abs(x(bar.ratio.median) - x(1)), 0.4),
             series_class(bar.series)) +
         svg_line(x(bar.ratio.low), y, x(bar.ratio.high), y, "whisker");
}

}  // namespace

std::string series_class(int series) { return fmt::format("s{}", series % 8); }

Drawing bar_chart(const std::vector<Bar>& bars, const TickText& tick_text) {
  if (bars.empty()) return {};
  std::vector<double> values{1};
  for (const Bar& bar : bars) {
    append(values, bar.dots);
    // One wild interval must not squeeze all the bars.
    if (bar.dots.empty())
      append(values, {std::max(bar.ratio.low, bar.ratio.median / 2),
                      std::min(bar.ratio.high, bar.ratio.median * 2)});
  }
  const Scale x(values, 2, 98);
  std::string marks;
  int y = 16;
  for (std::size_t i = 0; i < bars.size(); ++i) {
    if (!bars[i].group.empty() && (i == 0 || bars[i].group != bars[i - 1].group))
      marks += svg_text(0, y += 22, bars[i].group, "bold");
    marks += svg_text(0, y += 16, bars[i].label, "dim");
    marks += drawn_bar(bars[i], x, y += 9);
    y += 3;
  }
  std::string grid;
  for (const double tick : x.ticks())
    grid += svg_line(x(tick), 16, x(tick), y + 4, std::abs(tick - 1) < 1e-9 ? "unit" : "rule") +
            svg_text(x(tick), 11, tick_text(tick), "dim", "middle");
  return {grid + marks, y + 8};
}

Drawing scatter_plot(const Plot& plot) {
  if (plot.points.empty()) return {};
  std::vector<double> xs, ys;
  for (std::size_t i = 0; i <= plot.lines.size(); ++i) {
    for (const Point& point : i == 0 ? plot.points : plot.lines[i - 1]) {
      xs.push_back(point.x);
      ys.push_back(point.y);
    }
  }
  const double bottom = plot.height - (plot.x_text ? 36 : 20);
  const Scale x(xs, 20, 98, plot.x_text != nullptr), y(ys, bottom, 6);
  std::string drawn = svg_text(59, plot.height - 4, plot.x_title, "dim", "middle");
  for (const double tick : y.ticks())
    drawn += svg_line(20, y(tick), 100, y(tick), "rule") +
             svg_text(19, y(tick) + 4, plot.y_text(tick), "dim", "end");
  for (const double tick : plot.x_text ? x.ticks() : std::vector<double>{})
    drawn += svg_line(x(tick), 6, x(tick), bottom, "rule") +
             svg_text(x(tick), bottom + 14, plot.x_text(tick), "dim", "middle");
  for (const Point& point : plot.points)
    drawn +=
        svg_dot(x(point.x), y(point.y), plot.points.size() > 80 ? 2 : 4, point.series, point.title);
  for (const std::vector<Point>& line : plot.lines) {
    for (std::size_t i = 1; i < line.size(); ++i)
      drawn += svg_line(x(line[i - 1].x), y(line[i - 1].y), x(line[i].x), y(line[i].y), "trace");
    if (!line.back().title.empty())
      drawn += svg_text(x(line.back().x), y(line.back().y) - 5, line.back().title, "plain", "end");
  }
  return {drawn, plot.height};
}

Drawing share_chart(const std::vector<ShareCurve>& curves, const TickText& tick_text) {
  constexpr double top = 28, bottom = 250, left = 12;
  std::vector<double> values;
  double most = 0;
  for (const ShareCurve& curve : curves) {
    append(values, curve.values);
    most =
        std::max(most, static_cast<double>(curve.values.size()) / static_cast<double>(curve.total));
  }
  if (values.empty()) return {};
  append(values, {0.5, 2});
  const Scale x(values, left, 98);
  const int step = most > 0.5 ? 25 : most > 0.2 ? 10 : 5;
  const int ceiling = step * static_cast<int>(std::ceil(100 * most / step));
  const auto y = [&](double share) { return bottom - (bottom - top) * 100 * share / ceiling; };
  std::string drawn;
  for (int percent = 0; percent <= ceiling; percent += step)
    drawn += svg_line(left, y(percent / 100.0), 98, y(percent / 100.0), "rule") +
             svg_text(left - 1, y(percent / 100.0) + 4, fmt::format("{}%", percent), "dim", "end");
  std::vector<double> ticks = x.ticks();
  for (const double usual : {0.5, 2.0}) {
    if (std::ranges::all_of(ticks, [&](double tick) { return std::abs(x(tick) - x(usual)) > 8; }))
      ticks.push_back(usual);
  }
  for (const double tick : ticks)
    drawn += svg_line(x(tick), top, x(tick), bottom, std::abs(tick - 1) < 1e-9 ? "unit" : "rule") +
             svg_text(x(tick), bottom + 15, tick_text(tick), "dim", "middle");
  for (int series = 0; series < std::ssize(curves); ++series) {
    std::vector<double> sorted = curves[series].values;
    std::ranges::sort(sorted);
    const auto height = [&](std::size_t below) {
      return y(static_cast<double>(sorted.size() - below) /
               static_cast<double>(curves[series].total));
    };
    const std::string style = "trace " + series_class(series);
    for (std::size_t i = 0; i <= sorted.size(); ++i) {
      const double end = i < sorted.size() ? x(sorted[i]) : 98;
      drawn += svg_line(i == 0 ? left : x(sorted[i - 1]), height(i), end, height(i), style);
      if (i < sorted.size()) drawn += svg_line(end, height(i), end, height(i + 1), style);
    }
    drawn += svg_text(left + (98 - left) * series / static_cast<double>(curves.size()), 14,
                      curves[series].label, series_class(series).c_str());
  }
  return {drawn, static_cast<int>(bottom) + 22};
}

std::string inline_svg(const Drawing& drawing, const std::string& title) {
  if (drawing.elements.empty()) return "";
  return fmt::format(
      "<figure><figcaption>{0}</figcaption><svg width=\"100%\" height=\"{1}\" role=\"img\" "
      "aria-label=\"{0}\">\n{2}</svg></figure>\n",
      markup_text(title), drawing.height, drawing.elements);
}

}  // namespace kj

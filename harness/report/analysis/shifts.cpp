#include "report/analysis/shifts.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "base/statistics/estimate.hpp"

namespace kj {
namespace {

constexpr std::size_t least_level_points = 3;
constexpr std::size_t least_slope_points = 6;
constexpr double least_noise = 0.004;
constexpr double outlier_deviations = 4;

// Points [begin, end) with their least-squares line, which is flat unless a slope pays for itself.
struct Segment {
  std::size_t begin = 0, end = 0;
  double mean = 0, slope = 0, cost = 0;

  [[nodiscard]] double at(std::size_t i) const {
    return mean + slope * (static_cast<double>(i) - static_cast<double>(begin + end - 1) / 2);
  }
};

class Segmenter {
 public:
  Segmenter(const std::vector<double>& logs, double noise) {
    const auto count = static_cast<double>(logs.size());
    // Few points say little about their own noise.
    penalty_ = noise * noise * (4 * std::log(count) + 12) * (1 + 8 / count);
    for (std::size_t i = 0; i < logs.size(); ++i) {
      const Sums& last = sums_.back();
      sums_.push_back({last.y + logs[i], last.yy + logs[i] * logs[i],
                       last.xy + logs[i] * static_cast<double>(i)});
    }
  }

  // The cheapest partition, by dynamic programming.
  [[nodiscard]] std::vector<Segment> best() const {
    const std::size_t count = sums_.size() - 1;
    std::vector<double> costs(count + 1, 0);
    std::vector<Segment> last(count + 1);
    for (std::size_t end = std::min(least_level_points, count); end <= count; ++end) {
      last[end] = segment(0, end);
      costs[end] = last[end].cost;
      for (std::size_t begin = least_level_points; begin + least_level_points <= end; ++begin) {
        if (costs[begin] + penalty_ >= costs[end]) continue;
        const Segment tail = segment(begin, end);
        if (const double cost = costs[begin] + penalty_ + tail.cost; cost < costs[end]) {
          costs[end] = cost;
          last[end] = tail;
        }
      }
    }
    std::vector<Segment> segments;
    for (std::size_t end = count; end > 0; end = last[end].begin)
      segments.insert(segments.begin(), last[end]);
    return segments;
  }

 private:
  struct Sums {
    double y = 0, yy = 0, xy = 0;
  };

  [[nodiscard]] Segment segment(std::size_t begin, std::size_t end) const {
    const auto count = static_cast<double>(end - begin);
    const double sum = sums_[end].y - sums_[begin].y;
    Segment fit{begin, end, sum / count, 0, sums_[end].yy - sums_[begin].yy - sum * sum / count};
    if (end - begin < least_slope_points) return fit;
    const double moment =
        sums_[end].xy - sums_[begin].xy - sum * static_cast<double>(begin + end - 1) / 2;
    const double slope = moment / (count * (count * count - 1) / 12);
    if (const double gain = slope * moment - 0.8 * penalty_; gain > 0) {
      fit.slope = slope;
      fit.cost -= gain;
    }
    return fit;
  }

  std::vector<Sums> sums_{1};
  double penalty_;
};

// A run of one or two points that leaves its neighbours is replaced by their median.
std::vector<double> without_outliers(const std::vector<double>& logs, double noise) {
  std::vector<double> calm = logs;
  const std::size_t width = std::min(logs.size(), 2 * least_level_points - 1);
  for (std::size_t i = 0; i < logs.size(); ++i) {
    const std::size_t first = std::min(i - std::min(i, width / 2), logs.size() - width);
    const std::span window = std::span(logs).subspan(first, width);
    const double middle = median({window.begin(), window.end()});
    if (std::abs(logs[i] - middle) > outlier_deviations * noise) calm[i] = middle;
  }
  return calm;
}

// Steps that are each too small to name add up to creep, as slopes do.
std::vector<Shift> shifts_of(const std::vector<Segment>& segments, double least) {
  std::vector<Shift> shifts;
  std::size_t from = 0;
  double level = segments[0].at(0);
  for (std::size_t i = 0; i < segments.size(); ++i) {
    const Segment& one = segments[i];
    const double jump = i + 1 < segments.size() ? segments[i + 1].at(one.end) - one.at(one.end) : 0;
    if (from == one.begin && one.slope == 0) from = one.end - 1;
    if (std::abs(jump) <= least && i + 1 < segments.size()) continue;
    if (const double crept = one.at(one.end - 1) - level; std::abs(crept) > least)
      shifts.push_back(
          {ShiftKind::creep, from, one.slope == 0 ? one.begin : one.end - 1, std::exp(crept)});
    if (i + 1 == segments.size()) break;
    shifts.push_back({ShiftKind::step, one.end - 1, one.end, std::exp(jump)});
    from = one.end;
    level = segments[i + 1].at(from);
  }
  return shifts;
}

}  // namespace

double noise_of(const std::vector<double>& logs) {
  if (logs.size() < 3) return least_noise;
  std::vector<double> gaps(logs.size() - 1);
  for (std::size_t i = 0; i < gaps.size(); ++i) gaps[i] = std::abs(logs[i + 1] - logs[i]);
  // For normal noise, the median gap is 0.954 standard deviations.
  return std::max(median(gaps) / 0.954, least_noise);
}

Fit fit_shifts(const std::vector<double>& logs, double threshold) {
  Fit fit{.noise = noise_of(logs)};
  if (logs.empty()) return fit;
  const std::vector<Segment> segments =
      Segmenter(without_outliers(logs, fit.noise), fit.noise).best();
  for (const Segment& segment : segments) {
    for (std::size_t i = segment.begin; i < segment.end; ++i) fit.levels.push_back(segment.at(i));
  }
  const double least = std::log1p(threshold);
  fit.shifts = shifts_of(segments, least);
  const auto is_off = [&](std::size_t i) {
    return std::abs(logs[i] - fit.levels[i]) > std::max(least, outlier_deviations * fit.noise);
  };
  std::size_t first = logs.size();
  while (first > least_level_points && first + least_level_points > logs.size() + 1 &&
         is_off(first - 1))
    --first;
  if (first < logs.size())
    fit.shifts.push_back(
        {ShiftKind::unconfirmed, first - 1, first, std::exp(logs.back() - fit.levels.back())});
  return fit;
}

}  // namespace kj

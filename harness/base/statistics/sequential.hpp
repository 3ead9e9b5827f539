// Decides whether a ratio is beyond a threshold, from as few measurements as it can.
//
// It looks at the data only after 5, 7, 10, 14... measurements, and once more if time runs out. The
// chances of error of all the looks add up to `alpha`, so every interval that it ever forms holds
// the true ratio with probability 1 - alpha, however early it stops.
#pragma once

#include <optional>
#include <vector>

#include "base/statistics/estimate.hpp"

namespace kj {

class SequentialTest {
 public:
  SequentialTest(double threshold, double alpha) : threshold_(threshold), alpha_(alpha) {}

  /// One independent measurement of the ratio.
  void add(double ratio);

  /// True once the ratio is clearly on one side of the threshold, or more would be of no use.
  [[nodiscard]] bool is_decided() const { return decision_.has_value(); }
  [[nodiscard]] int count() const { return static_cast<int>(logs_.size()); }

  /// That of the deciding look, or else of a last one. Nothing from fewer than two measurements.
  [[nodiscard]] std::optional<Estimate> conclusion() const;

  /// About how many in all would show the ratio to be either below `limit`, or above 1 and beyond
  /// the threshold, if the rest were like those so far.
  [[nodiscard]] int measurements_to_settle(double limit) const;

 private:
  double threshold_;
  double alpha_;
  std::vector<double> logs_;
  int looks_ = 0;
  int next_look_ = 5;
  std::optional<Estimate> decision_;
};

}  // namespace kj

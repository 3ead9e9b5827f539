// Which variants of a solution are worth timing, and which is best. Pure functions of their data.
#pragma once

#include "model/reports/result.hpp"

namespace kj {

/// A variant's seconds on one case, from a few samples.
struct RoughTime {
  double median_s = 0;
  double least_s = 0;
};
/// By variant. One that cannot run the case is absent.
using RoughTimes = std::map<std::string, RoughTime>;

struct Contender {
  std::string name;
  double ratio = 1;      ///< Of the geometric means of its medians and the fastest variant's.
  bool is_slow = false;  ///< Even its quickest samples are well above that one's medians.
};

/// Those that have a time on every case that any has, the fastest first.
std::vector<Contender> contenders_on(std::span<const RoughTimes> cases);

struct Placing {
  std::string name;
  Estimate ratio;  ///< Its cost over the best's.
  bool is_tied = false;
};

/// Each group holds one case's results, which all have times from the same rounds, or else all have
/// counters. Gives the variants that are in every group, the best first.
std::vector<Placing> order_variants(std::span<const ResultGroup> cases);

}  // namespace kj

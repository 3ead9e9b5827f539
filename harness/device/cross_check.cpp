#include "device/cross_check.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "reports/failure.hpp"

namespace kj::device {
namespace {

constexpr double least_allowance_s = 0.5e-3;
constexpr double most_allowance_s = 3e-3;
constexpr double drift = 0.01;  // Between the two clocks.
constexpr double resolution_s = 1e-6;

}  // namespace

double CrossCheck::believe(double events_s, double judge_s,
                           const std::function<double()>& time_hand_over) {
  if (!(events_s >= 0 && events_s <= judge_s * (1 + drift))) {
    throw Failure{Verdict::violation,
                  fmt::format("its events claim {:g} s of a sample that took the judge {:g} s",
                              events_s, judge_s)};
  }
  const auto least_s = [&] {
    return judge_s * (1 - drift) - std::min(least_allowance_s + 2 * hand_over_s_, most_allowance_s);
  };
  if (events_s < least_s() && hand_over_s_ == 0) hand_over_s_ = time_hand_over();
  return std::max({events_s, least_s(), resolution_s});
}

}  // namespace kj::device

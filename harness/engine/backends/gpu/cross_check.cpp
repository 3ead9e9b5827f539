#include "engine/backends/gpu/cross_check.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/types/failure.hpp"

namespace kj::device {
namespace {

constexpr double least_hand_over_s = 0.2e-3;
constexpr double most_hand_over_s = 3e-3;
constexpr double drift = 0.01;  // Between the two clocks.
constexpr double resolution_s = 1e-6;

// Also for a NaN.
double within(double seconds, double most_s) { return seconds > 0 ? std::min(seconds, most_s) : 0; }

}  // namespace

double hold_limit_s(int calls, bool is_python, bool is_sandboxed) {
  if (is_sandboxed) return 50e-6;
  return 200e-6 + calls * (is_python ? 1e-3 : 100e-6);
}

double believed_hold_s(const DeviceTimes& claimed, double hold_limit_s) {
  return within(claimed.held_s, hold_limit_s);
}

Believed cross_check(const DeviceTimes& claimed, const Observed& seen) {
  if (!(claimed.events_s >= 0 && claimed.events_s <= seen.seconds * (1 + drift))) {
    throw Failure{Verdict::violation,
                  fmt::format("its events claim {:g} s of a sample that took the judge {:g} s",
                              claimed.events_s, seen.seconds)};
  }
  const double allowance_s = believed_hold_s(claimed, seen.hold_limit_s) +
                             std::min(least_hand_over_s + 2 * seen.hand_over_s, most_hand_over_s);
  const double least_s = seen.seconds * (1 - drift) - allowance_s;
  const double host_s = within(claimed.host_s, seen.seconds);
  return {std::max({claimed.events_s, least_s, resolution_s}),
          {host_s, allowance_s, least_s > claimed.events_s, host_s > seen.hold_limit_s}};
}

}  // namespace kj::device

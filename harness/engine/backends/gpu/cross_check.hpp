// Holds the time that a worker reports from its device's events to the judge's own clock.
#pragma once

#include "model/types/sample.hpp"
#include "worker/protocol.hpp"

namespace kj::device {

/// The longest that a GPU waits for `calls` calls to be queued. The host's work in that time is not
/// in the sample, so a stranger's code gets only enough to wake up and launch once.
double hold_limit_s(int calls, bool is_python, bool is_sandboxed);

/// What the judge knows of a run.
struct Observed {
  double seconds;
  double hold_limit_s;
  double hand_over_s;  ///< Of a run with no calls, less its hold.
};

struct Believed {
  double seconds;
  GpuSample sample;
};

/// The events' time, unless the judge saw so much more that the hold and the hand-over cannot
/// explain it. Throws a Failure, `violation`, for a time that cannot be true.
Believed cross_check(const DeviceTimes& claimed, const Observed& seen);

/// As much of the hold as can be believed.
double believed_hold_s(const DeviceTimes& claimed, double hold_limit_s);

}  // namespace kj::device

// Sizes the batch of calls that one sample times.
#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "engine/execution/backend.hpp"
#include "model/types/sample.hpp"
#include "model/types/task.hpp"

namespace kj {

struct BatchLimits {
  double seconds;  ///< What a batch should take.
  int slots;
  /// A warm batch repeats one call, which alone leaves the data where the solution's threads had
  /// it.
  bool repeats;
  bool may_revisit = true;  ///< False where a call changes its inputs.
};

/// `slots` is enough for calls that take `rough_s`, as far as the memory for so many `solutions`
/// goes.
BatchLimits batch_limits(const Task& task, std::int64_t solutions, const BatchRules& rules,
                         std::optional<double> sample_s, double rough_s);

/// What a solution's calibration has shown. Each figure is the least seen, since a disturbance can
/// only add time.
class Calibration {
 public:
  void see_hand_over(const Sample& empty);
  /// Of a batch with no repeated content.
  void see(const Sample& sample, Batch batch);

  /// Distinct calls, as many as fit.
  [[nodiscard]] Batch fresh_batch(const BatchLimits& limits) const;
  /// The batch to time.
  [[nodiscard]] Batch batch(const BatchLimits& limits) const;

  /// For one call on fresh content.
  [[nodiscard]] double fresh_s() const { return fresh_s_; }
  /// False if repeating a call on `bytes` saved more time than warmer caches could have.
  [[nodiscard]] bool is_believable(double repeated_s, double bytes) const;

 private:
  [[nodiscard]] double wanted_s(const BatchLimits& limits) const;

  std::optional<double> hand_over_s_;
  double fresh_s_ = HUGE_VAL;
  double net_s_ = HUGE_VAL;  ///< The same, without the hand-over and the waits for a CPU.
};

}  // namespace kj

// A case's floor, measured in the case's own rounds. A shared machine's bandwidth drifts by tens of
// percent within a minute, so ceilings from the start of a run would flatter or slight later cases.
#pragma once

#include <memory>
#include <vector>

#include "engine/process/worker_pool.hpp"
#include "model/reports/machine_info.hpp"
#include "model/reports/result.hpp"

namespace kj {

/// The time that `cost` takes at the ceilings, by whichever of memory and arithmetic takes longer.
Floor floor_of(const Cost& cost, DType dtype, const Ceilings& ceilings, int ranks = 1);

class RooflineSampler {
 public:
  /// Keeps ready the winning probe of each ceiling that the floor depends on. Without winners, or
  /// without the memory for them, the floor stays that of `ceilings`. Throws a Failure, `skipped`.
  RooflineSampler(const Cost& cost, DType dtype, const Ceilings& ceilings,
                  const Settings& settings);
  RooflineSampler(const RooflineSampler&) = delete;
  RooflineSampler& operator=(const RooflineSampler&) = delete;
  ~RooflineSampler();

  /// Runs each probe once. Throws a Failure, `skipped`.
  void sample();
  /// At the medians of the samples so far.
  [[nodiscard]] Floor floor() const;

 private:
  struct RunningProbe;

  Cost cost_;
  DType dtype_;
  int ranks_;
  Ceilings ceilings_;
  WorkerPool pool_;
  std::vector<std::unique_ptr<RunningProbe>> probes_;
};

}  // namespace kj

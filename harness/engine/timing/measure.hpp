// The engine's entry point for timing: solutions on one case, in the same rounds.
#pragma once
#include "catalog/toolchain/build.hpp"
#include "engine/execution/executor.hpp"
#include "engine/process/worker_pool.hpp"
#include "engine/timing/batches.hpp"
#include "engine/timing/steal.hpp"
#include "model/reports/machine_info.hpp"
#include "model/reports/result.hpp"

namespace kj {

/// Where the ceilings come from.
struct Roofline {
  const BuildOptions* options;
  std::vector<Ceilings>* known;
};

/// How samples are taken.
struct Sampling {
  int rounds = 4;                    ///< For each worker, after its warm-up.
  std::optional<double> sample_s{};  ///< What a batch of quick calls is sized to take.
  /// Of the usual number of spot checks. By default a shorter sample has fewer, in proportion.
  std::optional<double> spot_share{};
  /// So many workers also play the uncounted rounds, whose planted values are slow to make.
  int guarded_workers = std::numeric_limits<int>::max();
  /// Batches of like size are made equal, so that the hand-over weighs the same on each.
  bool equalises_batches = false;
  /// About what the fastest call takes, if that is known. It sizes the memory for batches.
  std::optional<double> rough_s{};
  /// If set, the floor is measured in the same rounds, and a sample that beats it is checked whole.
  std::optional<Roofline> roofline{};
  std::function<void(int rounds_done)> on_round{};  ///< Called before each round.
};

/// When no more are taken.
struct Stopping {
  /// Fresh processes for each solution, one after another, each with fresh memory.
  int workers = 4;
  double deadline_s = HUGE_VAL;  ///< By now_s(). Past it, measure() throws OutOfTime.
  /// The `spent_s` beyond which a solution gets a timeout.
  std::map<const Solution*, double> allowances_s{};
};

struct OutOfTime {};

struct Timed : Outcome {
  const Solution* solution = nullptr;
  Samples samples{};              ///< Seconds per call.
  std::vector<Sample> counted{};  ///< The same samples, as they were taken.
  Batch batch{};
  Calibration calibration{};
  int replaced_samples = 0;  ///< By the time on fresh content, since repeats were too quick.
  std::vector<double> unhindered_s{};  ///< Each of `samples`, without its waits for a CPU.
  int whole_checks = 0;
  double spent_s = 0;      ///< In its own code, warm-ups included.
  int retaken_rounds = 0;  ///< Because its device was throttled in them.

  /// True if its samples mostly waited for other programs, and so say little of the solution.
  [[nodiscard]] bool is_drowned_out() const;
};

struct Measurement {
  std::vector<Timed> timed{};
  int workers = 0;  ///< That each solution has had.
  std::optional<Floor> floor{};
  std::string why_no_floor{};  ///< If one was asked for.
  Steal steal{};               ///< During the rounds.

  [[nodiscard]] const Timed& of(const Solution& solution) const {
    return *std::ranges::find(timed, &solution, &Timed::solution);
  }
};

/// The solutions are on one device, and have passed their checks. With `so_far`, it goes on from an
/// earlier measurement of the same ones.
Measurement measure(const Task& task, const Solutions& solutions, const Sampling& sampling,
                    const Stopping& stopping, WorkerPool& pool, Measurement so_far = {});

}  // namespace kj

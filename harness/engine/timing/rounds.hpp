// Times solutions on one case, in the same rounds.
#pragma once

#include <functional>
#include <vector>

#include "engine/check.hpp"
#include "engine/timing/batches.hpp"

namespace kj {

struct Schedule {
  int workers =
      4;  ///< Fresh processes for each solution, one after another, each with fresh memory.
  int rounds = 4;                    ///< For each worker, after its warm-up.
  std::optional<double> sample_s{};  ///< What a batch of quick calls is sized to take.
};

struct Timed : Outcome {
  Samples samples{};  ///< Seconds per call.
  Batch batch{};
  Calibration calibration{};
  int replaced_samples = 0;  ///< By the time on fresh content, since repeats were too quick.
  double unhindered_s = 0;   ///< The most that a call has taken, without its waits for a CPU.
  std::vector<double> waiting_shares{};  ///< Of each of `samples`.
  int whole_checks = 0;
  double spent_s = 0;                            ///< In its own code, warm-ups included.
  std::vector<device::GpuSample> gpu_samples{};  ///< On a GPU, one for each of `samples`.
  int retaken_rounds = 0;                        ///< Because the GPU was throttled in them.
};

/// What is known beforehand of the time of one call.
struct Prospect {
  double rough_s = 0;  ///< About what the fastest solution takes. It sizes the memory for batches.
  double floor_s = 0;  ///< A sample that beats this is checked whole.
  /// For each solution, or empty: the `spent_s` beyond which it gets a timeout.
  std::vector<double> allowances_s{};
  /// For two versions of one kernel over very many rounds. Batches of like size are made equal, so
  /// that the hand-over weighs the same on each, and short, and each round is checked more lightly.
  bool is_duel = false;
  std::optional<double> sample_s{};  ///< A shorter one has fewer spot checks, in proportion.
};

/// A `rough_s` that takes no measuring.
double rough_time_s(const Task& task, const Solution& solution, const Settings& settings);

/// Adds the samples of worker number `worker` to `results`, which has one entry for each solution.
/// Worker 0 comes first, and sizes the batches.
void play_heat(const Task& task, const std::vector<const Solution*>& solutions, WorkerPool& pool,
               int worker, int rounds, const Prospect& prospect, std::vector<Timed>& results,
               const std::function<void(int)>& on_round = {});

/// True if its samples mostly waited for other programs, and so say little of the solution.
bool is_drowned_out(const Timed& timed);

/// One result for each solution. `on_round` is called before each round, with how many are
/// done, and may change `prospect.floor_s`.
std::vector<Timed> time_task(const Task& task, const std::vector<const Solution*>& solutions,
                             WorkerPool& pool, Schedule schedule, const Prospect& prospect,
                             const std::function<void(int)>& on_round = {});

}  // namespace kj

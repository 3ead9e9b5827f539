// All that checking and timing need to know of a CPU, a GPU or a set of ranks. Each back end is a
// folder in engine/backends.
#pragma once
#include "catalog/toolchain/build.hpp"
#include "engine/execution/executor.hpp"
#include "engine/process/worker_binding.hpp"
#include "engine/process/worker_pool.hpp"
#include "model/reports/machine_info.hpp"

namespace kj {

/// Long enough to dwarf the hand-over between judge and worker.
inline constexpr double usual_sample_s = 4e-3;

/// How the calls of one sample may be batched.
struct BatchRules {
  std::int64_t most_bytes = 0;       ///< Of one solution's tensors.
  std::int64_t most_calls = 0;       ///< On distinct content.
  double sample_s = usual_sample_s;  ///< Unless the user says otherwise.
  double least_sample_s = 0;
  bool repeats = false;             ///< A batch repeats one call.
  bool includes_hand_over = false;  ///< In a sample's time, which must then be long beside it.
  double cores = 1;                 ///< About how many CPU cores it is as fast as.
};

class Backend {
 public:
  virtual ~Backend() = default;

  /// By default the case's tensors are on this machine. The executor takes solutions on any
  /// device, through the bind() of each one's own back end.
  [[nodiscard]] virtual std::unique_ptr<Executor> open(const ExecutorPlan& plan,
                                                       WorkerPool& pool) const;
  [[nodiscard]] virtual std::unique_ptr<WorkerBinding> bind(std::shared_ptr<Worker> worker,
                                                            const WorkerBinding::Plan& plan,
                                                            const Settings& settings) const = 0;
  /// Throws a Failure, `skipped`, if an executor's tensors of `bytes` would not fit.
  virtual void require_room(std::int64_t bytes) const;
  /// A `skipped`, if the case is not to be run there.
  [[nodiscard]] virtual std::optional<Failure> obstacle(const Task& /*task*/,
                                                        const Solution& /*solution*/,
                                                        Suite /*suite*/) const {
    return std::nullopt;
  }

  /// What --timeout is multiplied by for this case.
  [[nodiscard]] virtual double patience(const Task& /*task*/) const { return 1; }

  /// If not, what follows is never called.
  [[nodiscard]] virtual bool is_timed() const { return true; }
  /// For solutions that are timed together.
  [[nodiscard]] virtual BatchRules batch_rules(const Solutions& solutions,
                                               const Settings& settings) const = 0;
  /// For a case that touches `case_bytes`: from `known` if they are there, else measured now and
  /// added to it. Throws a Failure if the probes cannot run.
  virtual Ceilings ceilings(std::int64_t case_bytes, const BuildOptions& options,
                            const Settings& settings, std::vector<Ceilings>& known) const = 0;
  /// Adds to a result that has its `time` whose clock that is from, and what else bears on it.
  virtual void annotate(Result& /*result*/, const Solution& /*solution*/,
                        std::span<const Sample> /*samples*/, int /*retaken_rounds*/) const {}
};

/// Defined in engine/backends/registry.cpp, which alone names them all.
const Backend& backend_for(const Problem& problem, Device device);

/// Throws a Failure, `skipped`, if `bytes` more would not fit in this machine's memory.
void require_memory(std::int64_t bytes);

}  // namespace kj

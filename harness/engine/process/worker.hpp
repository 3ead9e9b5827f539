// The judge's hold on one worker process, which runs only inside ask().
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/system/process.hpp"
#include "catalog/sandbox/sandboxed_process.hpp"
#include "engine/process/exclusive_use.hpp"
#include "engine/process/output_snapshot.hpp"
#include "model/types/failure.hpp"
#include "model/types/settings.hpp"
#include "model/types/solution.hpp"
#include "worker/protocol.hpp"

namespace kj {

/// Thrown instead of a Failure by a worker that died of a memory fault, for the caller, who knows
/// what lies at the address, to explain.
struct MemoryFault {
  Failure failure;
  std::uint64_t address;
  Access access;
};

struct TimeLimit {
  double calls_s = 0;
  double compile_s = 0;  ///< On top of that.
};

class Worker {
 public:
  Worker(Launch launch, const Solution& solution, const Settings& settings);

  struct Answer {
    Reply reply;
    double seconds = 0;   ///< From just before the worker was resumed to just after it was stopped.
    double waited_s = 0;  ///< In Step::run. See Contention.
  };

  /// Throws a Failure unless the status is ok, or a MemoryFault. After any but `unsupported` and
  /// `wrong_answer` the worker is dead. What `outputs` sees may not change once the clock stops.
  Answer ask(Request request, TimeLimit limit, std::span<const int> files = {},
             const OutputSnapshot& outputs = {});

  /// Sends a new worker its first request, so that several can work at once. ask() must follow with
  /// the same request, and only waits.
  void ask_early(Request request, std::span<const int> files);

  /// Throws a Failure, `violation`, if any process of the worker's has run since it was stopped.
  void require_idle();

  [[nodiscard]] bool is_alive() const { return process_.has_value(); }
  [[nodiscard]] pid_t id() const { return process_->id(); }
  /// The PCI address of its first GPU. Empty on the CPU and on the emulator.
  [[nodiscard]] const std::string& gpu_bus_id() const { return gpu_bus_id_; }
  /// The end of what it has printed since the last Step::setup.
  [[nodiscard]] const std::string& output() const { return output_; }

  /// Memory that it shares with the judge, and which therefore is not held against it.
  void set_shared_bytes(std::int64_t bytes) { shared_bytes_ = bytes; }

 private:
  Reply await_reply(TimeLimit limit, int calls);
  void await_rest();
  void collect_output();
  void require_within_limits(const std::vector<pid_t>& members);
  Failure failure_of_ending(const Ending& ending);
  /// Kills the worker.
  Failure fail(Verdict verdict, std::string cause);

  Settings settings_;

  Descriptor channel_;
  std::optional<SandboxedProcess> sandboxed_;
  std::optional<ExclusiveUse> gpu_use_;
  std::optional<Process> process_;
  std::string gpu_bus_id_;
  std::string output_;
  std::int64_t printed_bytes_ = 0;
  std::int64_t shared_bytes_ = 0;
  std::int64_t oom_kills_before_ = 0;
  bool is_stopped_ = false;
  bool was_asked_early_ = false;
  std::vector<pid_t> members_at_rest_;
  std::map<pid_t, double> children_cpu_s_;
};

}  // namespace kj

// The engine's entry point for checking: solutions on cases, on every element.
#pragma once
#include "catalog/selection/plan.hpp"
#include "engine/process/worker_pool.hpp"
#include "engine/results.hpp"

namespace kj {

inline constexpr int small_case_calls = 2;

struct CheckPlan {
  const ProblemPlan& cases;  ///< With solutions that are built.
  Suite suite = Suite::quick;
  bool stops_at_first_failure = false;         ///< Of each solution.
  std::function<void(const Task&)> on_case{};  ///< Called before each.
  /// If set, it runs first on each case, and if it is wrong a ProblemFault is thrown. It gets
  /// results only if it is among the solutions of `cases`.
  const Solution* baseline = nullptr;
  /// Set if the cases were scaled down for the emulator, which then takes any of this Task::work().
  std::optional<double> fitting_work{};
};

/// Records a result for each case and solution, under the pool's settings, as each is finished.
void check(const CheckPlan& plan, WorkerPool& pool, Results& results);

/// One case, whatever has become of the solutions on others.
std::map<const Solution*, Outcome> check_case(const Task& task, const Solutions& solutions,
                                              WorkerPool& pool);

}  // namespace kj

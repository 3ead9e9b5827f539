// What checking and timing have found of one problem's solutions, by key.
#pragma once
#include "engine/execution/executor.hpp"
#include "engine/timing/measure.hpp"
#include "model/reports/result.hpp"
#include "model/types/scope.hpp"
#include "model/types/settings.hpp"

namespace kj {

/// What one result is about.
struct ResultSubject {
  const Task& task;
  const Solution& solution;
  const Settings& settings;

  [[nodiscard]] ResultKey key() const {
    return {task.problem->name, solution.name,    task.item.name,
            solution.device,    settings.threads, settings.ranks};
  }
  /// With no verdict or time yet.
  [[nodiscard]] Result blank_result() const;
};

class Results {
 public:
  /// Inside `scope`, which may be null, declining a case is a violation.
  explicit Results(const Scope* scope) : scope_(scope) {}

  /// Null if nothing is recorded of it.
  Result* find(const ResultSubject& subject);

  /// Its verdict, error, usage and counters.
  Result& record(const ResultSubject& subject, const Outcome& outcome);
  /// The same from `measurement`, with its time if that stands, and its speed-up over a `baseline`
  /// that was timed in the same rounds.
  Result& record(const ResultSubject& subject, const Measurement& measurement,
                 const Solution* baseline);

  /// On any number of threads or ranks.
  [[nodiscard]] int faults_of(const std::string& solution) const;
  /// Why this very object is to run no more cases.
  [[nodiscard]] std::optional<Failure> exclusion_of(const Solution& solution) const;

 private:
  const Scope* scope_;
  std::map<ResultKey, Result> results_;
  std::map<std::string, int> faults_;
  std::map<const Solution*, int> costly_failures_;
  std::map<const Solution*, Failure> exclusions_;
};

}  // namespace kj

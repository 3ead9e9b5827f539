// What checking and timing see of the place where solutions run. Every function may throw a
// Failure.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "model/reports/result.hpp"
#include "model/tensors/buffers.hpp"
#include "model/types/sample.hpp"
#include "model/types/solution.hpp"
#include "model/types/task.hpp"

namespace kj {

/// The label of the content that a case is checked on.
inline std::string check_label(const std::string& fill) { return "check " + fill; }

/// The inputs of one round.
struct Content {
  std::string label{};  ///< With the seed and the case, it decides the values.
  int calls = 1;
  bool check_whole = true;  ///< Else outputs are checked whole only where that is cheap.
  std::string fill{};       ///< If set, replaces that of every input.
  double spot_share = 1;    ///< Of the usual number of spot checks.
  /// No solution is prepared, so the inputs may move to those of KeptAnswers.
  bool may_be_kept = false;
};

/// One solution, prepared for the executor's case.
class PreparedSolution {
 public:
  virtual ~PreparedSolution() = default;

  /// Runs it on the loaded content, and checks what it wrote. A batch of no calls is the hand-over.
  virtual Sample sample(Batch batch) = 0;
  /// Checks every element that the last sample wrote.
  virtual void check_whole(int calls) = 0;
  /// Of its traced batches whose calls returned, right or wrong.
  [[nodiscard]] virtual std::optional<CallTrace> trace() const = 0;
  /// Ends its work on this case, whether or not it has failed.
  virtual Usage finish() = 0;

  std::optional<SuiteRule> suite_rule;  ///< Of the last sample that it applied to.
};

/// One case's inputs, which all prepared solutions share. It outlives them.
class Executor {
 public:
  virtual ~Executor() = default;

  virtual void load(const Content& content) = 0;
  /// `worker` tells apart the processes that one solution is timed in.
  virtual std::unique_ptr<PreparedSolution> enter(const Solution& solution, int worker) = 0;
};

struct ExecutorPlan {
  const Task& task;
  int slots = 1;
  Alignment alignment = Alignment::aligned;
};

/// What became of one solution on one case.
struct Outcome {
  std::optional<Failure> failure{};
  std::optional<double> error_ratio{};
  Usage usage{};
  std::optional<std::vector<LineCounts>> counts{};  ///< Of one call on the emulator.
  std::optional<SuiteRule> suite_rule{};
  std::string failed_fill{};  ///< Empty if a failure was on the case's own inputs.
  std::optional<CallTrace> trace{};

  /// Runs `step` unless an earlier one has failed, and keeps the Failure that it throws.
  template <class Step>
  void attempt(const Step& step) {
    try {
      if (!failure) step();
    } catch (const Failure& caught) {
      failure = caught;
    }
  }

  /// Ends the prepared solution's work, if it got as far as being one.
  void finish(PreparedSolution* prepared);
};

}  // namespace kj

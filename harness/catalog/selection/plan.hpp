// What a run is to do: the user's choices, resolved into cases and solutions.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/types/scope.hpp"
#include "model/types/task.hpp"

namespace kj {

struct Selection {
  Words problems;  ///< Empty for all, or for those of the case files.
  Words solutions;
  Words case_files;
  Suite suite = Suite::quick;
  std::optional<std::string> filter;
  std::optional<int> random_cases;
  std::shared_ptr<const Scope> scope{};
  std::string precision{};
  /// Built-in cases are scaled down to these: Task::input_bytes() and output_bytes(), and work().
  std::optional<std::int64_t> max_bytes{};
  std::optional<double> max_work{};
  bool is_timed_only = false;  ///< Leaves out the edge and random cases.
};

struct ProblemPlan {
  const Problem* problem = nullptr;
  std::vector<Task> tasks{};
  std::vector<Solution> solutions{};
};

/// Every plan has tasks and solutions. Throws UsageError for a bad name, file or case, and if
/// nothing is left to do.
std::vector<ProblemPlan> make_plans(const Selection& selection, std::uint64_t seed);

/// The same without the solutions.
std::vector<ProblemPlan> plan_cases(const Selection& selection, std::uint64_t seed);

}  // namespace kj

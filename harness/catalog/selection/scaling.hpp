// Makes a case smaller, and keeps its form.
#pragma once

#include <functional>

#include "model/types/suite.hpp"
#include "model/types/task.hpp"

namespace kj {

inline constexpr std::string_view scaled_suffix = "-scaled";

/// Halves the largest sizes until the case fits, or until no valid case is smaller. One that has
/// changed gets "-scaled" after its name.
Task scaled_down(Task task, const std::function<bool(const Task&)>& fits);

/// The same, to a Task::work(). A case from a file stays as it is.
Task scaled_to_work(Task task, double most_work);

/// For another suite's problem, which knows its own sizes. See SuiteProblem::scaled.
std::optional<Case> scaled_suite_case(const Problem& problem, const Case& item, SizeLimits limits);

}  // namespace kj

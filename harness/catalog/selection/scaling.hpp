// Makes a case smaller, and keeps its form.
#pragma once

#include <functional>

#include "model/types/task.hpp"

namespace kj {

inline constexpr std::string_view scaled_suffix = "-scaled";

/// Halves the largest sizes until the case fits, or until no valid case is smaller. One that has
/// changed gets "-scaled" after its name.
Task scaled_down(Task task, const std::function<bool(const Task&)>& fits);

/// The same, to a Task::work(). A case from a file stays as it is.
Task scaled_to_work(Task task, double most_work);

}  // namespace kj

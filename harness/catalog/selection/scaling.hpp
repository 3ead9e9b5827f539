// Makes a case smaller, and keeps its form.
#pragma once

#include <functional>

#include "model/types/task.hpp"

namespace kj {

/// Halves the largest sizes until the case fits, or until no valid case is smaller. One that has
/// changed gets "-scaled" after its name.
Task scaled_down(Task task, const std::function<bool(const Task&)>& fits);

}  // namespace kj

// Makes a project's problem loadable.
#pragma once

#include "catalog/problems/project.hpp"

namespace kj {

/// Sets `plugin`: compiles a folder's C++ through the cache, or finds the interpreter for a Python
/// file. `python` is what --python gave. Throws UsageError.
void build_plugin(ProblemSource& source, const std::string& python);

}  // namespace kj

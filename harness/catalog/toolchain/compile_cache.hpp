// Where a Python solution's compilers keep their work. worker/python/kjudge_caches.py uses it.
#pragma once

#include "model/types/sandbox.hpp"
#include "model/types/solution.hpp"

namespace kj {

/// Makes the solution's own folder, and names it in its environment. `sandbox` may be null.
void assign_compile_cache(Solution& solution, const Sandbox* sandbox);

}  // namespace kj

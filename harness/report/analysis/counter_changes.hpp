// What the emulator's counters, and nvcc's registers and spills, say of a change. Pure functions.
// docs/counters.md has the rules.
#pragma once

#include <span>

#include "model/reports/comparisons.hpp"
#include "model/reports/result.hpp"
#include "model/types/solution.hpp"
#include "report/analysis/policy.hpp"

namespace kj {

/// For two passes on one case: `worse`, `better`, `same` or `unsure`.
Comparison compare_counters(const Result& old_result, const Result& new_result, double threshold);

/// For one solution as a whole, since no case says which of its kernels ran. `cases` are its
/// comparisons by counters, of which there is at least one. Adds a comparison to `all` if a kernel
/// grew much, and a note if nvcc did not build both sides.
void compare_kernels(const std::vector<KernelInfo>& old_kernels,
                     const std::vector<KernelInfo>& new_kernels, std::span<const Comparison> cases,
                     const GatePolicy& policy, Comparisons& all);

}  // namespace kj

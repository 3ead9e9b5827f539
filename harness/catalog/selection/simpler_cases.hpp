// The cases that are one step simpler than another. Many will break the problem's statement.
#pragma once

#include <vector>

#include "kjudge/problem.hpp"

namespace kj {

/// The boldest first. Given values are cut along with their tensors.
std::vector<Case> simpler_cases(const Problem& problem, const Case& item);

/// Only those that halve one size, or one item of a list, the largest sizes first.
std::vector<Case> halved_cases(const Problem& problem, const Case& item);

}  // namespace kj

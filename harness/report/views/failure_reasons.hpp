// Sorts the causes of many solutions' failures into a few reasons.
#pragma once

#include <string>

#include "model/reports/evaluation.hpp"

namespace kj {

/// The same for failures that differ only in their numbers, paths and places.
std::string reason_of(const EvalSolution& solution);

}  // namespace kj

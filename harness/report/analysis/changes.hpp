// What the results of two sides say of a change. Pure functions.
#pragma once
#include "model/reports/comparisons.hpp"
#include "model/reports/result.hpp"

namespace kj {

/// Either may be null. It is `unsure`.
Comparison blank_comparison(const Result* old_result, const Result* new_result);

/// What the verdicts alone say. Nothing if both pass, when it is for the times to say, or if both
/// were declined or skipped. A fault of the machine's makes it `unsure`.
std::optional<Comparison> compare_verdicts(const Result* old_result, const Result* new_result);

/// `slower` and `faster` are significant (the interval leaves out 1) and beyond the threshold.
/// `same` has its whole interval within the threshold. Anything else is `unsure`.
Change change_of_ratio(const Estimate& ratio, double threshold);

}  // namespace kj

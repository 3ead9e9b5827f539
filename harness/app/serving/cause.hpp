// Why a solution did not pass, for an author who has nothing but this text.
#pragma once

#include <span>
#include <string>

#include "catalog/selection/plan.hpp"
#include "model/reports/report.hpp"

namespace kj {

struct Cause {
  Verdict verdict = Verdict::pass;  ///< Of the first fault, or else of the first case not passed.
  std::string case_name{};
  std::string text{};  ///< Empty if every case passed, and nothing is in doubt.
};

/// The report is of one solution, on the cases of `plans`.
Cause first_cause(const Report& report, std::span<const ProblemPlan> plans);

}  // namespace kj

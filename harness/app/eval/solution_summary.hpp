// From one solution's results on every case to what an evaluation keeps of it.
#pragma once

#include "model/reports/report.hpp"

namespace kj {

/// The part of `report` that is about the solution which was given as `path`.
Report part_about(const Report& report, const std::string& path);

/// A report whose only result is `failure`.
Report report_of_failure(Failure failure);

/// False if the machine's fault or its lack of a part decided it, since that may pass.
bool is_lasting(const Report& own);

/// Fills in `solution` from its own report. Returns the results that bear its verdict out, under
/// the evaluation's names: the first failure, or else the timed cases, or else one pass.
std::vector<Result> summarise(const Report& own, const std::string& problem,
                              EvalSolution& solution);

}  // namespace kj

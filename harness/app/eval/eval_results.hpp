// eval_results.json, as KernelBench's analysis script reads it.
#pragma once

#include "base/system/files.hpp"
#include "model/reports/report.hpp"

namespace kj {

/// Writes it for the report's KernelBench problems, if it has any, and returns where. That is in
/// `folder`; in folder/levelN if there are several levels; and in a folder `kjudge` below that if
/// the name is taken by a file that kjudge did not write.
Paths write_eval_results(const Report& report, const fs::path& folder);

}  // namespace kj

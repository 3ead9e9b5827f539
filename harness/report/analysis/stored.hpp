// `compare`: two reports from separate runs. docs/regressions.md has the method.
#pragma once

#include "model/reports/report.hpp"
#include "report/analysis/policy.hpp"

namespace kj {

/// Without its labels. Throws UsageError if the reports have no case in common.
Comparisons compare_reports(const Report& old_report, const Report& new_report,
                            const GatePolicy& policy);

}  // namespace kj

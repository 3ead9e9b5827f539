// The second step of `tune`: a short screening of the right variants, then a final for the best.
// Only the final's samples count, since a screening's winner is partly its luckiest.
#pragma once

#include "app/tune/variants.hpp"
#include "model/reports/report.hpp"
#include "report/analysis/variant_order.hpp"

namespace kj {

/// Gives the finalists' results in `report` their times, or a failure. A case's final has the best
/// `leaders` overall, and as many that are best on that case, but none that is clearly slow.
/// Returns the overall order of the screening.
std::vector<Contender> time_variants(const Job& job, const ProblemPlan& cases,
                                     const std::vector<Variant>& variants, std::size_t leaders,
                                     Report& report, Progress& progress);

}  // namespace kj

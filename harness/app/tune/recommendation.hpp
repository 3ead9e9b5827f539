// The last step of `tune`: what the results say of each variant and each case.
#pragma once

#include "app/tune/variants.hpp"
#include "model/reports/report.hpp"
#include "report/analysis/variant_order.hpp"

namespace kj {

/// Fills in the variants, cases and flags of the report's `tuning`. If the report is incomplete, it
/// recommends nothing.
void recommend(const std::vector<Variant>& variants, const std::vector<Contender>& screened,
               Report& report);

}  // namespace kj

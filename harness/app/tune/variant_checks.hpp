// The first step of `tune`: which variants are right.
#pragma once

#include "app/tune/variants.hpp"
#include "model/reports/report.hpp"

namespace kj {

/// Checks each variant on each case until it fails one, and adds to `report`.
void check_variants(const Job& job, const ProblemPlan& cases, const std::vector<Variant>& variants,
                    Report& report, Progress& progress);

/// Gives a fault's command the variant's flags.
void add_flags_to_repeat(Result& result, const Variant& variant);

/// True if it has results, and neither it nor the machine was at fault in any.
bool is_right(const Report& report, const std::string& variant);

}  // namespace kj

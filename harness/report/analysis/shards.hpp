// Joins the reports of one evaluation that was judged in parts.
#pragma once

#include "model/reports/report.hpp"

namespace kj {

/// Both have an evaluation. Of a problem that both hold, `merged` keeps its own. Throws UsageError,
/// which names `file`, if `earlier` was judged by other rules.
void add_shard(Report& merged, Report earlier, const std::string& file);

}  // namespace kj

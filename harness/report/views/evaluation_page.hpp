// An evaluation as HTML: its tables, the fast_p curve, and a grid of problems by solutions.
#pragma once

#include "model/reports/report.hpp"
#include "report/rendering/page.hpp"
#include "report/rendering/plot.hpp"

namespace kj {

inline constexpr std::string_view fast_p_caption =
    "fast_p: problems whose sample 0 is correct, with a speed-up over p";

/// Empty if no sample 0 has a speed-up.
Drawing fast_p_chart(const Evaluation& evaluation);

std::vector<PagePart> evaluation_parts(const Report& report, bool is_verbose);

}  // namespace kj

#pragma once
#include "model/reports/report.hpp"
#include "report/rendering/tone.hpp"

namespace kj {

/// The verdict in one line: "Failed: 1 slower, 4 same"
Cell headline_of(const Report& report);

}  // namespace kj

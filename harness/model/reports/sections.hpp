// The parts that only some commands add to a report. Each has its JSON, both ways, beside its type.
#pragma once

#include "model/reports/json.hpp"
#include "model/reports/report.hpp"

namespace kj {

/// Both are given the document's root.
void write_sections(JsonOut root, const Report& report);
void read_sections(const JsonIn& root, Report& report);

/// "ratio", "low" and "high"
void write_ratio(JsonOut out, const Estimate& ratio);
Estimate read_ratio(const JsonIn& in);
Verdict read_verdict(const JsonIn& in);

}  // namespace kj

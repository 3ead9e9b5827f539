// Every key of a report, and the member that it holds. evaluation_fields.cpp has `eval`'s.
#pragma once
#include "model/reports/fields.hpp"
#include "model/reports/report.hpp"

namespace kj {

inline constexpr const char* report_schema = "kjudge-report/1";

void report_fields(Fields& io, Report& report);

}  // namespace kj

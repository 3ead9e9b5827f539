// The one reader and the one writer of reports. docs/report.schema.json describes the format.
#pragma once
#include "base/system/files.hpp"
#include "model/reports/report.hpp"

namespace kj {

std::string to_json(Report report);

/// Unknown fields are ignored. Only `schema`, `results`, and each result's problem, solution, case
/// and verdict are needed, so any text may be empty, and so may a time's samples. Throws
/// UsageError, with the file and the cause, for what is not a report that this version can read.
Report read_report(const fs::path& path);

/// The same for UTF-8 text, which errors call `name`.
Report parse_report(std::string_view text, const std::string& name);

/// What read_report parses.
std::string read_report_text(const fs::path& path);

}  // namespace kj

// Case files, as docs/formats.md describes them.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <vector>

#include "base/system/files.hpp"
#include "model/types/task.hpp"

namespace kj {

/// A case that names no problem belongs to `assumed`, if that is set. Throws UsageError, with the
/// file, line and cause.
std::vector<Task> read_case_file(const fs::path& path, const Problem* assumed);

/// One case, whose files are in `folder`. Throws InvalidCase.
Task parse_case(const nlohmann::json& object, const fs::path& folder, const Problem* assumed);

}  // namespace kj

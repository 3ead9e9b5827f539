// A folder of reports. There is no index: each report is one file that appears whole, under a name
// made from its content, so any number of writers and readers can share the folder.
#pragma once

#include <vector>

#include "base/system/files.hpp"
#include "base/system/text.hpp"
#include "model/reports/report.hpp"

namespace kj {

/// Returns where it is kept. Adding a report twice keeps it once. Throws UsageError.
fs::path add_to_store(const fs::path& folder, const fs::path& report);

/// Reports in the order of their commits, with their timed results alone and no samples.
struct Archive {
  std::vector<Report> reports;
  std::vector<fs::path> files;
  Words refusals;  ///< Why a file in a folder was left out.
};

/// Of files and folders. Throws UsageError for a named file that is not a report, and if there is
/// no report at all.
Archive read_archive(const Words& paths);

/// The reports of the last commit, as one. A later result replaces an earlier one with its key.
/// If the last is of an evaluation, they are its shards.
Report latest_of(const Archive& archive);

}  // namespace kj

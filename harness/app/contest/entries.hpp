// The submissions in a folder, and what has become of each.
#pragma once

#include <optional>

#include "model/reports/report.hpp"

namespace kj {

struct Entry {
  Solution solution;
  std::string key{};  ///< Of its file name and content.
  std::optional<Report> checks{};
  /// Its results on the timed cases, then the baseline's in the same rounds.
  std::optional<Report> group_timing{}, final_timing{};

  [[nodiscard]] const std::optional<Report>& best_timing() const {
    return final_timing ? final_timing : group_timing;
  }
  /// True if it has passed every check.
  [[nodiscard]] bool is_qualified() const;
};

/// What cannot be a solution is an entry too, with the reason as its `unusable`.
Entry entry_at(const fs::path& path, bool trusted);

struct Submissions {
  std::vector<Entry> entries;
  Words ignored;  ///< The names of files that are no kind of solution.
};

/// Each file and folder in `folder` is one. Links are followed only if they are `trusted`. Throws
/// UsageError if there is none.
Submissions find_submissions(const fs::path& folder, bool trusted);

}  // namespace kj

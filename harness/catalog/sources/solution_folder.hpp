// A solution that is a folder of several files, as people hand them in.
#pragma once

#include <optional>
#include <vector>

#include "model/types/solution.hpp"

namespace kj {

inline constexpr std::int64_t most_solution_bytes = 256 << 20;
inline constexpr std::size_t most_folder_items = 2000;

struct SolutionFolder {
  /// The file that defines kj_run or `solution` comes first, then what is compiled with it.
  std::vector<fs::path> sources;
  Language language = Language::cpp;
  std::vector<fs::path> files;  ///< All but the clutter, sorted.
};

/// By the extension.
std::optional<Language> language_of(const fs::path& path);

/// True for what archivers, editors and builds leave behind: .git, __MACOSX, mine.cpp~ and so on.
bool is_clutter(const fs::path& path);

/// Throws UsageError if the folder holds no solution, several, too much, or a link that leads out.
SolutionFolder read_solution_folder(const fs::path& folder);

/// The solution's file, or the `sources` of its folder.
std::vector<fs::path> sources_of(const Solution& solution);

/// The solution's file, or the `files` of its folder.
std::vector<fs::path> files_of(const Solution& solution);

/// The SHA-256 of a file, or of the names and contents of a folder's files. Throws UsageError.
std::string hash_of_source(const fs::path& source);

}  // namespace kj

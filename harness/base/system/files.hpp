// Whole-file reads and writes.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace kj {

namespace fs = std::filesystem;
using Paths = std::vector<fs::path>;

/// Throws UsageError if the file cannot be read or holds more than `limit_bytes`.
std::string read_file(const fs::path& path, std::int64_t limit_bytes = std::int64_t{1} << 40);

/// Empty if the file cannot be read. For /proc and /sys.
std::string read_if_present(const fs::path& path);

/// Makes the folders above `path`, and throws UsageError unless write_file could then succeed.
void prepare_to_write(const fs::path& path);

/// A regular file is replaced whole or not at all. A pipe or device is written in place.
void write_file(const fs::path& path, std::string_view content);

/// Throws UsageError, which ends with `advice`, rather than replace a file.
void write_new_file(const fs::path& path, std::string_view content, std::string_view advice);

/// In lower case, with its dot.
std::string extension_of(const fs::path& path);

/// A harmless name for a file, which differs for different texts.
std::string file_name_for(std::string_view text);

/// True if `path` lies inside `folder`. Both are canonical.
bool is_below(const fs::path& path, const fs::path& folder);

/// All that `folder` holds, but not below it. Nothing if it cannot be listed.
Paths sorted_entries(const fs::path& folder);
/// Those of them that end in `extension`.
std::vector<fs::path> files_in(const fs::path& folder, std::string_view extension);

}  // namespace kj

// A solution that was handed in as a .zip or .tar file.
#pragma once

#include <optional>

#include "base/system/files.hpp"

namespace kj {

/// "mine" for mine.zip or mine.tar.gz. Nothing unless the extension is an archive's.
std::optional<std::string> archive_stem(const fs::path& path);

/// Its content, as a folder in the cache. Throws UsageError if it is damaged, is past the limits of
/// a folder, or would write outside.
fs::path unpacked(const fs::path& archive_path);

}  // namespace kj

// Text files as editors and shells save them.
#pragma once

#include <cstdint>
#include <string>

#include "base/system/files.hpp"

namespace kj {

inline constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

/// A file in UTF-8 or UTF-16, as UTF-8 without a byte order mark, and with a line feed for every
/// kind of line end. Throws as read_file does.
std::string read_text_file(const fs::path& path, std::int64_t limit_bytes);

/// The same for code that a compiler or an interpreter will read, so never in UTF-16.
std::string read_source(const fs::path& path);

}  // namespace kj

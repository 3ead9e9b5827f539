// Reads JSON as people and programs save it.
#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>

#include "base/system/files.hpp"

namespace kj {

/// Calls `visit(object, line)` for each object of a file that holds one object, an array of them or
/// JSON Lines, in UTF-8 or UTF-16. Bare NaN, Infinity and -Infinity arrive as "nan", "inf" and
/// "-inf". Throws UsageError, with the file and line.
void read_json_records(const fs::path& path,
                       const std::function<void(const nlohmann::json&, int)>& visit);

/// The same for a file that must hold one object. InvalidCase and UsageError from `visit` get the
/// file's name.
void read_json_object(const fs::path& path,
                      const std::function<void(const nlohmann::json&)>& visit);

}  // namespace kj

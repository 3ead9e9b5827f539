// Keeps an output option from destroying a file that the user meant to keep.
#pragma once

#include "base/system/files.hpp"
#include "base/system/text.hpp"

namespace kj {

/// Throws UsageError unless `path` can be written in `format`, one of format_names(), without
/// replacing one of `inputs` or a file that is plainly of another kind.
void prepare_output(const fs::path& path, const std::string& format, const Words& inputs);

}  // namespace kj

// Tells a program that the machine stopped from one that failed by itself.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/system/process.hpp"

namespace kj {

/// The line of `printed` which says that the disk, a limit on files or processes, or a kill stopped
/// a program. In a sandbox the limits are part of the rules, so only a full disk, a kill and the
/// judge's own limit on file size count.
std::optional<std::string> shortage_in(std::string_view printed, bool is_sandboxed = false);

/// True for the signals that people, schedulers and the kernel end a healthy process with.
bool is_outside_kill(const Ending& ending);

/// Why the machine stopped a compiler or a build command, if it did.
std::optional<std::string> shortage_of(const Finished& finished, bool is_sandboxed = false);

}  // namespace kj

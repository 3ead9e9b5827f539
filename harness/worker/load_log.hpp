// Under `ab`, the workers that are checked log the files that they load.
#pragma once

namespace kj {

/// Names a folder. Each file in it holds absolute paths, each ended by a zero byte.
inline constexpr const char* load_log_variable = "KJUDGE_LOAD_LOG";

/// Logs the shared objects of this process, if the variable is set.
void log_libraries();

}  // namespace kj

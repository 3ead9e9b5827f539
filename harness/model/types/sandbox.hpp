// What a stranger's code may do while it is compiled and run. docs/sandbox.md has the whole story.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/system/files.hpp"
#include "base/system/text.hpp"

namespace kj {

/// For one compilation, or one worker with all that it starts.
struct SandboxLimits {
  std::int64_t memory_bytes = 0;
  std::int64_t compiler_memory_bytes = std::int64_t{4} << 30;
  std::int64_t scratch_bytes = 256 << 20;  ///< Of any one file, and of all together.
  int scratch_files = 4096;
  int processes = 64;
  int threads = 2048;
  double call_s = 0;
  double compile_s = 120;
};

/// What a report says of the sandbox.
struct SandboxInfo {
  int landlock_abi = 0;
  std::vector<std::string> allowed_reads{};  ///< From --allow-read.
  SandboxLimits limits{};
};

/// Plain data, which travels to the agents of ranks. A job has one, which is copied and widened for
/// each compilation and worker (catalog/sandbox/grants.hpp).
struct Sandbox {
  SandboxInfo info{};
  Paths readable{};
  Paths hidden{};    ///< Cut out of any of `readable` that lies above them.
  Paths listable{};  ///< The names below these can be read, hidden or not.
  Paths writable{};
  Paths devices{};
  fs::path scratch_parent{};  ///< Goes when the judge does.
  /// The worker may make sockets until it loads the solution, as MPI and CUDA do to start.
  bool starts_with_sockets = false;
  std::int64_t address_space_bytes = 0;  ///< 0 for no limit.
  std::map<std::string, std::string> variables{};
};

/// One line, such as "Landlock 6 and seccomp; may also read /data".
inline std::string describe_sandbox(const std::optional<SandboxInfo>& info) {
  if (!info) return "none";
  return "Landlock " + std::to_string(info->landlock_abi) + " and seccomp" +
         (info->allowed_reads.empty() ? "" : "; may also read ") + join(info->allowed_reads, ", ");
}

}  // namespace kj

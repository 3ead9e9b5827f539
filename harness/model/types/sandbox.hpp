// What a stranger's code may do while it is compiled and run. docs/sandbox.md has the whole story.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/system/files.hpp"
#include "model/types/sandbox_info.hpp"

namespace kj {

/// Plain data, which travels to the agents of ranks. A job has one, which is copied and widened for
/// each compilation and worker (sandbox/grants.hpp).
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

/// The version of Landlock. Throws, with the cause, unless a confined program runs on this machine.
int probe_sandbox();

}  // namespace kj

// Turns a solution's file into something that a worker can load.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "catalog/toolchain/device_choice.hpp"
#include "model/types/sandbox.hpp"
#include "model/types/solution.hpp"

namespace kj {

struct BuildOptions {
  Words flags;         ///< For the compiler, after the defaults.
  Words libraries;     ///< For the linker, after the source.
  std::string python;  ///< Empty to search.
  device::Choice cuda{};
  std::shared_ptr<const Sandbox> sandbox{};
  Words problem_flags{};  ///< What any solution of the problem needs.
};

/// `chosen`, else $KJUDGE_PYTHON, else the one that the wheel is installed in, else that of
/// `kjudge peers`, else python3 on PATH. Throws UsageError if one that was asked for is not there.
std::optional<fs::path> find_python(const std::string& chosen);

/// "Python 3.13.1, PyTorch 2.14.1, NumPy 2.3.0". Empty if the interpreter does not say.
std::string python_versions(const fs::path& interpreter);

/// Sets the solution's `loadable` and provenance, or else its `unusable`.
void build_solution(Solution& solution, BuildOptions options);

/// Runs a project's own shell command, once. Throws a Failure unless it succeeds
/// and `product` exists.
void run_build_command(const std::string& command, const fs::path& folder, const fs::path& product,
                       std::map<std::string, std::string> variables = {});
/// After this, each command is run once more.
void forget_build_commands();

}  // namespace kj

// Compiles source files to a shared object, through a cache.
#pragma once

#include <memory>
#include <string>

#include "model/types/sandbox.hpp"
#include "model/types/solution.hpp"

namespace kj {

struct Compilation {
  fs::path compiler;
  std::vector<fs::path> sources;
  Words flags{};
  Words libraries{};
  std::shared_ptr<const Sandbox> sandbox{};
  std::string sources_hash{};  ///< nvcc lists the headers of its last source alone.
  std::map<std::string, std::string> environment{};
};

/// Has the job build `solution`: in the sandbox, if there is one and the solution is a stranger's.
void bind_to(Compilation& job, const Solution& solution,
             const std::shared_ptr<const Sandbox>& sandbox);

/// For kjudge's headers and those that they include. They go after the user's own.
Words include_flags();

/// The words of $CC or $CXX, else the system's compiler. Throws a Failure, `skipped`, if there is
/// none.
Words find_compiler(Language language);

/// The first line of --version.
std::string compiler_version(Words compiler);

/// An earlier result is reused if the compiler, the command, the preprocessed source and every file
/// that the linker read are the same. Throws a Failure, `compile_error`.
fs::path compile_cached(const Compilation& job);

/// How to have a compiler list the files that it reads.
struct Tracking {
  Words flags;
  std::string list_option;  ///< Is followed by the path of the list.
  std::string (*for_linker)(const std::string& option);
};

/// The same, for a CUDA compiler, whose preprocessed text would not show all that it compiles. What
/// it printed is kept beside the result, with the extension .log.
fs::path compile_tracked(const Compilation& job, const Tracking& tracking);

}  // namespace kj

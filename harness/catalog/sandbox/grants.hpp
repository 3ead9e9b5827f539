// What each kind of confined process may reach.
#pragma once

#include "model/types/sandbox.hpp"
#include "model/types/solution.hpp"

namespace kj {

/// Those parts of an installation that hold programs. A prefix such as ~/.local also holds data.
Paths program_folders(const fs::path& prefix);

/// The system's programs and libraries, those of the CUDA `toolkits`, kjudge's headers and workers,
/// and `info.allowed_reads`.
Sandbox base_sandbox(const SandboxInfo& info, const Paths& toolkits,
                     const fs::path& scratch_parent);

Sandbox for_compiler(Sandbox sandbox, const fs::path& compiler, const Solution& solution);

Sandbox for_worker(Sandbox sandbox, const Solution& solution);

/// Has `solution` run by the real program behind its interpreter, which may be a script, and notes
/// the folders that it needs. Throws a Failure, `skipped`.
void admit_interpreter(Solution& solution);

}  // namespace kj

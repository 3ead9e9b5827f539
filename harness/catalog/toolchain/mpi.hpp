// The machine's Open MPI, what stands in for it on one rank, and the command that starts agents.
#pragma once

#include "base/system/process.hpp"
#include "catalog/toolchain/build.hpp"
#include "model/types/settings.hpp"

namespace kj::ranks {

/// True if there can be more than one rank.
bool has_mpi();

/// Its version. Throws a Failure, `skipped`, that says how to get it.
std::string mpi_version();

/// Builds a solution of a distributed problem, which may use mpi.h.
void build_with_mpi(Solution& solution, BuildOptions options);

/// False if its one rank is started without Open MPI.
bool needs_mpi(const Solution& solution, const Settings& settings);

/// Adds what its workers must load to be ranks.
void make_rank(Solution& solution, const Settings& settings);

/// Starts `settings.ranks` agents that call the judge at one of `addresses`. Throws a Failure,
/// `skipped`.
Launch launch_of_agents(const Settings& settings, bool uses_mpi, const Words& addresses);

/// Tells an agent its rank, when no launcher does.
inline constexpr const char* own_rank_variable = "KJUDGE_AGENT_RANK";

}  // namespace kj::ranks

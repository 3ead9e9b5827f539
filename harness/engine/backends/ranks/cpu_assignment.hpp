// Which CPUs each rank gets. Pure functions of where the launcher has put the agents.
#pragma once

#include <string>
#include <vector>

#include "model/types/settings.hpp"
#include "sdk/affinity.hpp"

namespace kj::ranks {

/// Where one agent finds itself.
struct RankHost {
  std::string name{};
  std::string machine{};     ///< The kernel's boot id: containers on one machine share its CPUs.
  Cpus cpus{};               ///< Those that it may use, best first.
  int cores = 1;             ///< The threads that one process would get there by default.
  std::string rendezvous{};  ///< Where torch.distributed meets if this is rank 0.
};

struct CpuAssignment {
  Cpus cpus{};
  int local_rank = 0;  ///< Among the ranks on its machine.
  int ranks_on_machine = 1;
  bool is_oversubscribed = false;  ///< Some thread on its machine has no CPU to itself.
};

/// The cores per rank, where they are fewest; at least 1.
int default_threads(const std::vector<RankHost>& hosts);

/// Each rank in turn takes the best of the CPUs that are least in use.
std::vector<CpuAssignment> assign_cpus(const std::vector<RankHost>& hosts, int threads);

/// On one machine, `hosts` narrowed to the CPUs that the user has allowed.
std::vector<RankHost> usable_hosts(std::vector<RankHost> hosts, const Settings& settings);

}  // namespace kj::ranks

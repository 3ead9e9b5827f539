#include "engine/backends/ranks/cpu_assignment.hpp"

#include <algorithm>
#include <limits>
#include <map>

namespace kj::ranks {

int default_threads(const std::vector<RankHost>& hosts) {
  int threads = std::numeric_limits<int>::max();
  for (const RankHost& host : hosts) {
    const auto sharers = std::ranges::count_if(hosts, [&](const RankHost& other) {
      return other.machine == host.machine && other.cpus == host.cpus;
    });
    threads = std::min(threads, host.cores / static_cast<int>(sharers));
  }
  return std::max(threads, 1);
}

std::vector<CpuAssignment> assign_cpus(const std::vector<RankHost>& hosts, int threads) {
  struct Machine {
    std::map<int, int> uses;
    int ranks = 0;
    bool is_oversubscribed = false;
  };
  std::map<std::string, Machine> machines;
  std::vector<CpuAssignment> places;
  for (const RankHost& host : hosts) {
    Machine& machine = machines[host.machine];
    Cpus cpus = host.cpus;
    std::ranges::stable_sort(cpus, {}, [&](int cpu) { return machine.uses[cpu]; });
    cpus.resize(std::min<std::size_t>(cpus.size(), threads));
    if (std::ssize(cpus) < threads) machine.is_oversubscribed = true;
    for (const int cpu : cpus) {
      if (++machine.uses[cpu] > 1) machine.is_oversubscribed = true;
    }
    places.push_back({cpus, machine.ranks++});
  }
  for (std::size_t rank = 0; rank < hosts.size(); ++rank) {
    places[rank].ranks_on_machine = machines[hosts[rank].machine].ranks;
    places[rank].is_oversubscribed = machines[hosts[rank].machine].is_oversubscribed;
  }
  return places;
}

std::vector<RankHost> usable_hosts(std::vector<RankHost> hosts, const Settings& settings) {
  if (settings.has_other_hosts()) return hosts;
  for (RankHost& host : hosts) host.cpus = settings.cpus;
  return hosts;
}

}  // namespace kj::ranks

// The CPUs and memory that this process may use, and what the machine is.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/system/files.hpp"
#include "base/system/text.hpp"
#include "sdk/affinity.hpp"

namespace kj {

/// "0-3,8". Nothing if the text is not such a list.
std::optional<Cpus> parse_cpu_list(std::string_view text);

struct Topology {
  /// Every CPU in the affinity mask, best first: one for each physical core of the largest NUMA
  /// node, then the cores of other nodes, then second hardware threads.
  Cpus cpus;
  /// That node's physical cores, within the cgroup's quota.
  int default_threads = 1;
};

/// `root` stands for / in tests.
Topology find_topology(const Cpus& allowed = affinity(), const fs::path& root = "/");

/// What can still be allocated, within the cgroup's limit.
std::int64_t available_memory_bytes(const fs::path& root = "/");

/// False if two threads that are pinned to `cpu` still run at once, as they do under gVisor.
bool pinning_holds(int cpu);

std::int64_t last_level_cache_bytes();
std::string cpu_model();

/// The Highway targets that this CPU runs and that the shipped kernels are built for, best first.
Words vector_targets();
/// Highway's bit for one of vector_targets().
std::int64_t vector_target_bit(const std::string& name);

}  // namespace kj

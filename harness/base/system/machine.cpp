#include "base/system/machine.hpp"

#include <fmt/format.h>
#include <hwy/targets.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <set>
#include <thread>

#include "base/system/clock.hpp"

namespace kj {
namespace {

std::optional<std::int64_t> number_in(const fs::path& file) {
  return parse_number(read_if_present(file));
}

// This process's cgroup and those above it, for version 2 and for version 1's `controller`.
std::vector<fs::path> cgroup_folders(const fs::path& root, const std::string& controller) {
  std::vector<fs::path> folders;
  for (const std::string& line : split(read_if_present(root / "proc/self/cgroup"), '\n')) {
    const Words parts = split(line, ':');
    if (parts.size() < 3 || !(parts[1].empty() || contains(split(parts[1], ','), controller)))
      continue;
    folders.push_back(root / "sys/fs/cgroup" / parts[1]);
    for (const fs::path& step : fs::path(parts[2]).relative_path())
      folders.push_back(folders.back() / step);
  }
  return folders;
}

int quota_cpus(const fs::path& root) {
  std::int64_t cpus = CPU_SETSIZE;
  for (const fs::path& folder : cgroup_folders(root, "cpu")) {
    const Words both = split(read_if_present(folder / "cpu.max"), ' ');
    const auto quota =
        both.size() == 2 ? parse_number(both[0]) : number_in(folder / "cpu.cfs_quota_us");
    const auto period =
        both.size() == 2 ? parse_number(both[1]) : number_in(folder / "cpu.cfs_period_us");
    if (quota > 0 && period > 0) cpus = std::min(cpus, std::max<std::int64_t>(*quota / *period, 1));
  }
  return static_cast<int>(cpus);
}

Cpus cpus_in(const fs::path& file) {
  return parse_cpu_list(read_if_present(file)).value_or(Cpus{});
}

}  // namespace

std::optional<Cpus> parse_cpu_list(std::string_view text) {
  Cpus cpus;
  for (const std::string& range : split(text, ',')) {
    const Words ends = split(range, '-');
    const auto first = parse_number(ends.front());
    const auto last = parse_number(ends.back());
    if (ends.size() > 2 || !first || !last || *first > *last || *last >= CPU_SETSIZE)
      return std::nullopt;
    for (auto cpu = static_cast<int>(*first); cpu <= *last; ++cpu) {
      if (std::ranges::count(cpus, cpu) == 0) cpus.push_back(cpu);
    }
  }
  return cpus;
}

Topology find_topology(const Cpus& allowed, const fs::path& root) {
  const fs::path system = root / "sys/devices/system";
  std::map<int, int> node_of;
  for (const int node : cpus_in(system / "node/online")) {
    for (const int cpu : cpus_in(system / fmt::format("node/node{}/cpulist", node)))
      node_of[cpu] = node;
  }
  std::map<int, Cpus> cores_by_node;
  Cpus second_threads;
  std::set<int> covered;
  for (const int cpu : allowed) {
    (covered.contains(cpu) ? second_threads : cores_by_node[node_of[cpu]]).push_back(cpu);
    const Cpus siblings =
        cpus_in(system / fmt::format("cpu/cpu{}/topology/thread_siblings_list", cpu));
    covered.insert(siblings.begin(), siblings.end());
  }
  std::vector<Cpus> groups;
  groups.reserve(cores_by_node.size() + 1);
  for (const auto& [node, cores] : cores_by_node) groups.push_back(cores);
  std::ranges::stable_sort(groups, std::greater(), &Cpus::size);
  groups.push_back(second_threads);

  Topology topology{
      .cpus = {},
      .default_threads = std::clamp(static_cast<int>(groups[0].size()), 1, quota_cpus(root))};
  for (const Cpus& group : groups)
    topology.cpus.insert(topology.cpus.end(), group.begin(), group.end());
  return topology;
}

std::int64_t available_memory_bytes(const fs::path& root) {
  std::int64_t bytes =
      1024 * std::atoll(field(read_if_present(root / "proc/meminfo"), "MemAvailable").c_str());
  for (const fs::path& folder : cgroup_folders(root, "memory")) {
    const bool is_version_2 = fs::exists(folder / "memory.max");
    const auto limit = number_in(folder / (is_version_2 ? "memory.max" : "memory.limit_in_bytes"));
    if (!limit) continue;
    // The page cache counts as used, but is given up on demand.
    std::int64_t used =
        number_in(folder / (is_version_2 ? "memory.current" : "memory.usage_in_bytes")).value_or(0);
    const std::string statistics = read_if_present(folder / "memory.stat");
    for (const std::string key : {"inactive_file ", "active_file "}) {
      used -= parse_number(field(statistics, (is_version_2 ? "" : "total_") + key)).value_or(0);
    }
    bytes = std::min(bytes, *limit - std::max<std::int64_t>(used, 0));
  }
  return std::max<std::int64_t>(bytes, 0);
}

bool pinning_holds(int cpu) {
  // They take turns at a counter. On one CPU each turn takes a time slice, and on two a moment.
  constexpr int turns = 2000;
  std::atomic<int> taken = 0;
  const double deadline_s = now_s() + 0.1;
  const auto play = [&](int side) {
    set_affinity({cpu});
    while (taken < turns && now_s() < deadline_s) {
      if (taken % 2 == side) ++taken;
    }
  };
  {
    const std::jthread first(play, 0), second(play, 1);
  }
  return taken < turns;
}

std::int64_t last_level_cache_bytes() {
  std::int64_t kibibytes = 0;
  for (int index = 0; index < 8; ++index) {
    const std::string size =
        read_if_present(fmt::format("/sys/devices/system/cpu/cpu0/cache/index{}/size", index));
    kibibytes = std::max<std::int64_t>(kibibytes, std::atoll(size.c_str()));
  }
  return kibibytes > 0 ? kibibytes * 1024 : 32 << 20;
}

std::string cpu_model() {
  const std::string info = read_if_present("/proc/cpuinfo");
  const std::string name = field(info, "model name");
  if (name.empty())
    return fmt::format("implementer {} part {}", field(info, "CPU implementer"),
                       field(info, "CPU part"));
  // Virtual machines often give every generation one name.
  return fmt::format("{} (family {} model {})", name, field(info, "cpu family"),
                     field(info, "model\t"));
}

Words vector_targets() {
  Words names;
  for (const std::int64_t bit : hwy::SupportedAndGeneratedTargets())
    names.emplace_back(hwy::TargetName(bit));
  return names;
}

std::int64_t vector_target_bit(const std::string& name) {
  for (const std::int64_t bit : hwy::SupportedAndGeneratedTargets()) {
    if (name == hwy::TargetName(bit)) return bit;
  }
  return 0;
}

}  // namespace kj

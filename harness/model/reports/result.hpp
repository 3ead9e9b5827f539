// What became of one solution on one case, in one configuration.
#pragma once
#include <functional>

#include "base/statistics/estimate.hpp"
#include "model/types/call_trace.hpp"
#include "model/types/counters.hpp"
#include "model/types/failure.hpp"
#include "model/types/kinds.hpp"

namespace kj {

/// Of the samples that count. Times are medians, for one call.
struct GpuTiming {
  double host_s = 0;
  double allowance_s = 0;
  int replaced_samples = 0;
  int unheld_samples = 0;
  int throttled_samples = 0;
  int retaken_rounds = 0;
  std::vector<int> sm_mhz{};  ///< One for each sample, or none where NVML did not say.
  std::vector<int> memory_mhz{};
};

/// Whose clock a time is from.
enum class Clock : std::uint8_t {
  judge,
  ranks,  ///< That of the slowest rank's agent.
  cuda_events,
  judge_less_allowance  ///< On a GPU, where the events of half the samples or more claimed too
                        ///< little.
};
constexpr auto names_of(Clock) {
  return std::array{"judge", "ranks", "cuda-events", "judge-less-allowance"};
}

struct Timing {
  Estimate seconds{};  ///< Per call.
  Samples samples{};
  int calls_per_sample = 1;
  bool repeated_content = false;
  Clock clock = Clock::judge;
  bool is_oversubscribed = false;
  std::optional<GpuTiming> gpu{};
};

struct Speedup {
  std::string over{};
  Estimate ratio{};
  std::string over_hash{};
  double over_s = 0;  ///< The other's median time.
};

/// What sets a floor. Another tool's report may not say.
enum class Limiter : std::uint8_t { unknown, memory, compute, launch };
constexpr auto names_of(Limiter) { return std::array{"", "memory", "compute", "launch"}; }

struct Floor {
  double seconds = 0;
  Limiter bound = Limiter::unknown;
  double bytes = 0;
  double operations = 0;
  double with_exchange_s = 0;  ///< 0 unless ranks must exchange data.

  /// Its share of the roofline then says little, and stays out of means.
  [[nodiscard]] bool is_launch_bound() const { return bound == Limiter::launch; }
};

struct Traffic {
  std::int64_t bytes = 0;
  std::int64_t messages = 0;
};

struct RankUsage {
  std::string host{};
  std::vector<int> cpus{};
  bool is_oversubscribed = false;
  std::optional<Traffic> sent{};  ///< In one call. Unknown unless it went through MPI.
};

struct Usage {
  double prepare_s = 0;
  std::int64_t extra_memory_bytes = 0;
  std::vector<RankUsage> ranks{};  ///< For a distributed problem.
  double compile_s = 0;  ///< What the first call took beyond the next, where that is much.
};

/// No two results of a report have the same.
struct ResultKey {
  std::string problem, solution, case_name;
  Device device = Device::cpu;
  int threads = 1, ranks = 1;

  auto operator<=>(const ResultKey&) const = default;
};

struct Result {
  std::string problem{};
  std::string solution{};
  std::string case_name{};
  std::string case_hash{};
  std::string case_file{};
  CaseKind case_kind = CaseKind::edge;
  std::string solution_hash{};
  Device device = Device::cpu;
  int threads = 1;
  int ranks = 1;
  CacheRule cache = CacheRule::cold;
  Role role = Role::candidate;
  bool can_fail_run = true;  ///< False for a peer that --solution did not name.

  std::optional<Failure> failure{};
  std::string repeat{};
  std::string shrunk_case{};  ///< The path of a small case that fails in the same way.
  std::string shrunk_repeat{};
  std::string shrunk_text{};  ///< The case itself, if it is short.
  std::optional<double> error_ratio{};
  std::optional<Usage> usage{};
  std::optional<Timing> time{};
  std::optional<Speedup> speedup{};
  std::optional<Floor> floor{};
  std::vector<std::string> notes{};
  std::optional<Counters> counters{};  ///< Of a pass on the emulator.
  std::optional<SuiteRule> suite_rule{};
  std::optional<CallTrace> work{};  ///< If any checked call returned.

  [[nodiscard]] ResultKey key() const {
    return {problem, solution, case_name, device, threads, ranks};
  }
  [[nodiscard]] Verdict verdict() const { return failure ? failure->verdict : Verdict::pass; }
  /// True if `run` times the case, on a device that can be timed.
  [[nodiscard]] bool is_on_timed_case() const {
    return case_kind == CaseKind::benchmark || case_kind == CaseKind::file;
  }
  [[nodiscard]] bool is_machine_fault() const { return failure && failure->is_machines; }
};

using ResultGroup = std::vector<const Result*>;

inline ResultGroup group_of(std::span<const Result> results) {
  ResultGroup group;
  for (const Result& result : results) group.push_back(&result);
  return group;
}

inline ResultGroup timed_among(ResultGroup results) {
  std::erase_if(results, [](const Result* result) { return !result->time; });
  return results;
}

/// In order of first appearance. `key` gives text for a result, and may be a pointer to a member.
template <class Key>
std::vector<ResultGroup> group_by(const ResultGroup& results, Key key) {
  std::map<std::string, std::size_t> places;
  std::vector<ResultGroup> groups;
  for (const Result* result : results) {
    const std::size_t place =
        places.try_emplace(std::invoke(key, *result), groups.size()).first->second;
    groups.resize(std::max(groups.size(), place + 1));
    groups[place].push_back(result);
  }
  return groups;
}

}  // namespace kj

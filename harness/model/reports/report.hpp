// A report in memory. docs/report.schema.json says what each field means.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/statistics/estimate.hpp"
#include "base/system/errors.hpp"
#include "model/types/failure.hpp"
#include "model/types/kernel_info.hpp"
#include "model/types/sample.hpp"

namespace kj {

struct Comparisons;
struct Leaderboard;
struct SandboxInfo;
struct Scope;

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

struct Timing {
  Estimate seconds{};  ///< Per call.
  Samples samples{};
  int calls_per_sample = 1;
  bool repeated_content = false;
  std::string clock = "judge";
  bool is_oversubscribed = false;
  std::optional<GpuTiming> gpu{};
};

struct Speedup {
  std::string over{};
  Estimate ratio{};
  std::string over_hash{};
  double over_s = 0;  ///< The other's median time.
};

struct Floor {
  double seconds = 0;
  std::string bound{};  ///< "memory", "compute", or on a GPU "launch"
  double bytes = 0;
  double operations = 0;

  /// Its share of the roofline then says little, and stays out of means.
  [[nodiscard]] bool is_launch_bound() const { return bound == "launch"; }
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
};

struct Result {
  std::string problem{};
  std::string solution{};
  std::string case_name{};
  std::string case_hash{};
  std::string case_file{};
  std::string solution_hash{};
  std::string device = "cpu";
  int threads = 1;
  int ranks = 1;
  std::string cache{};
  bool is_peer = false;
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

  [[nodiscard]] Verdict verdict() const { return failure ? failure->verdict : Verdict::pass; }
  [[nodiscard]] bool is_machine_fault() const { return failure && failure->is_machines; }
};

struct ProbeWinner {
  int variant = 0;
  Batch batch{};
};

struct Ceilings {
  std::string device = "cpu";
  int threads = 1;
  std::string cache{};
  std::int64_t footprint_bytes = 0;
  double read_bytes_per_s = 0;
  double copy_bytes_per_s = 0;  ///< Counts the bytes read and the bytes written.
  double float32_operations_per_s = 0;
  double float64_operations_per_s = 0;
  int ranks = 0;  ///< If set, these are the sums over the hosts of so many ranks.
  std::vector<ProbeWinner> winners{};  ///< For each rate of this machine's CPUs. Not written.
};

struct GpuInfo {
  std::string name{};
  std::string compute_capability{};
  int multiprocessors = 0;
  std::int64_t memory_bytes = 0;
  std::int64_t cache_bytes = 0;
  std::string driver{};  ///< The newest CUDA version that it supports.
  std::string runtime{};
  double stated_bytes_per_s = 0;  ///< From its memory's clock and width.
  std::string compute_mode{};     ///< "default", "exclusive" or "prohibited"
};

struct MachineInfo {
  std::string cpu{};
  std::string architecture{};
  std::string kernel{};
  std::string vector_target{};
  std::vector<int> cpus{};
  std::int64_t memory_bytes = 0;
  std::int64_t cache_bytes = 0;
  double load_average = 0;
  std::vector<Ceilings> ceilings{};
  std::vector<GpuInfo> gpus{};
};

struct BuildInfo {
  std::string version{};
  std::string commit{};
  std::string compiler{};
  std::string flags{};
};

struct SolutionInfo {
  std::string problem{};
  std::string name{};
  std::string path{};
  std::string hash{};
  std::string source_hash{};
  std::string compiler{};
  std::string flags{};
  std::string interpreter{};
  std::vector<KernelInfo> kernels{};
  std::vector<std::string> loaded{};  ///< From `ab`: its modules, libraries and other files.
};

struct Report {
  std::uint64_t seed = 0;
  std::string created{};
  std::string command{};
  bool complete = false;
  MachineInfo machine{};
  BuildInfo build{};
  std::vector<SolutionInfo> solutions{};
  std::vector<Result> results{};
  std::string commit{};  ///< Of the project under test, where `build` has kjudge's own.
  std::string commit_time{};
  int commit_depth = 0;     ///< How many commits lead to it, which orders those of one time.
  std::string precision{};  ///< Empty unless the bounds were widened.
  std::shared_ptr<const Scope> scope{};
  std::shared_ptr<const SandboxInfo> sandbox{};
  std::shared_ptr<const Comparisons> comparisons{};
  std::shared_ptr<const Leaderboard> leaderboard{};
  /// What keeps it from passing, beside what its results and comparisons show.
  std::vector<std::string> doubts{};
};

std::string to_json(const Report& report);

}  // namespace kj

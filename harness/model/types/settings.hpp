// The conditions that solutions run under.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "model/types/kinds.hpp"
#include "model/types/sandbox.hpp"
#include "sdk/affinity.hpp"

namespace kj {

struct Settings {
  std::uint64_t seed = 0;
  int threads = 1;
  Cpus cpus{};  ///< All that may be used, best first.
  CacheRule cache = CacheRule::cold;
  double timeout_s = 10;                ///< For each call.
  std::int64_t memory_limit_bytes = 0;  ///< For what a solution allocates itself.
  std::string vector_target{};          ///< Empty for the best.
  bool show_output = false;
  int ranks =
      1;  ///< Each has `threads` threads. This and the next two are for distributed problems.
  std::string hostfile{};
  std::vector<std::string> launcher{};  ///< Empty for mpirun.
  std::shared_ptr<const Sandbox> sandbox{};
  std::string save_outputs{};  ///< A folder.
  double compile_timeout_s =
      300;  ///< What a Python solution gets beyond `timeout_s` on a new case.
  std::vector<std::string> forbidden{};  ///< Of `traced_libraries`.

  [[nodiscard]] bool has_other_hosts() const { return !hostfile.empty() || !launcher.empty(); }
  /// The same, for one process on this machine.
  [[nodiscard]] Settings on_one_rank() const;
  /// One for each thread, as far as they go.
  [[nodiscard]] Cpus used_cpus() const;
  /// What makes OpenMP and the BLAS libraries use `threads` threads, pinned to used_cpus().
  [[nodiscard]] std::map<std::string, std::string> thread_environment() const;
};

}  // namespace kj

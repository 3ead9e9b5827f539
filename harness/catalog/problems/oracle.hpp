// The trusted process that holds a Python problem. python/kjudge_oracle.py is its other side.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>

#include "base/system/process.hpp"
#include "catalog/problems/project.hpp"

namespace kj {

/// It runs only inside ask(), so that its idle threads cannot spin into a sample.
class Oracle {
 public:
  /// The one for this process: a fork starts its own.
  static Oracle& of(const ProblemSource& source);

  /// The memory that both sides see, grown to at least `bytes`. Earlier spans are then invalid.
  std::span<std::byte> memory(std::int64_t bytes);

  /// Throws InvalidCase with what the problem's code raised, or UsageError if it cannot be loaded.
  nlohmann::json ask(const nlohmann::json& request);

 private:
  explicit Oracle(const ProblemSource& source);
  std::string await_line();

  fs::path file_;
  Descriptor channel_;
  Descriptor shared_;
  Mapping mapping_;
  std::optional<Process> process_;
};

}  // namespace kj

// Keeps the inputs and answers of checks, for a process that judges solutions one after another.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "engine/execution/executor.hpp"
#include "engine/verify/call_check.hpp"
#include "model/tensors/inputs.hpp"

namespace kj {

/// The inputs of a batch of calls on one case, and the checks of their outputs.
struct CaseData {
  CaseData(const ExecutorPlan& plan, std::uint64_t seed);

  Task task;
  InputMaker maker;
  Buffers inputs;
  std::map<int, CallCheck> checks;  ///< By slot.
};

/// While this object lives, its process keeps what it makes from `seed`, as far as there is room.
class KeptAnswers {
 public:
  explicit KeptAnswers(std::uint64_t seed);
  KeptAnswers(const KeptAnswers&) = delete;
  KeptAnswers& operator=(const KeptAnswers&) = delete;
  ~KeptAnswers();

  /// Call it after each solution. It drops what the last few have not used.
  void age();

  /// What was kept for the content, or else new data that `fill` has filled. Null if it is not to
  /// be kept.
  static std::shared_ptr<CaseData> find_or_make(
      const ExecutorPlan& plan, std::uint64_t seed, const Content& content,
      const std::function<void(const std::shared_ptr<CaseData>&)>& fill);

 private:
  struct Entry {
    std::shared_ptr<CaseData> data;
    std::int64_t bytes = 0;
    int idle_turns = 0;
  };

  [[nodiscard]] bool has_room(std::int64_t bytes) const;

  std::uint64_t seed_;
  std::map<std::pair<const Problem*, std::string>, Entry> entries_;
};

}  // namespace kj

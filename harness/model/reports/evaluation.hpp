// What `eval` found, as a report holds it. docs/eval.md has the rules.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/system/text.hpp"
#include "model/types/failure.hpp"
#include "model/types/kinds.hpp"

namespace kj {

/// One solution, over all its cases.
struct EvalSolution {
  std::string name{};  ///< As in the report's results.
  std::string path{};
  int sample = 0;  ///< Its number among the problem's solutions. fast_p is of number 0.
  Verdict verdict = Verdict::skipped;
  std::string cause{};
  std::string case_name{};  ///< The case that the cause is from, if it is from one.
  int passed = 0;
  int cases = 0;
  Device device = Device::cpu;
  std::optional<bool> passes_suite{};  ///< Nothing if the suite's own rule was never applied.
  std::string mark{};                  ///< If a library did its work.
  /// Geometric means over the timed cases, or 0.
  double seconds = 0;
  double speedup = 0;
  bool is_scaled = false;  ///< Those cases were scaled down.

  [[nodiscard]] bool is_correct() const { return verdict == Verdict::pass; }
};

struct EvalProblem {
  std::string name{};  ///< As in the report's results.
  std::string path{};
  std::string group{};  ///< The folder that holds it, such as "level1".
  /// KernelBench's numbers, or 0.
  int level = 0;
  int id = 0;
  std::string fault{};  ///< Why none of its solutions could be judged.
  std::vector<EvalSolution> solutions{};
};

struct Evaluation {
  Words options{};  ///< All that bear on a verdict or a time.
  int shard_count = 1;
  std::vector<int> shards{0};  ///< Those that this report covers.
  std::vector<EvalProblem> problems{};
  Words notes{};
};

/// By group, then by name, with numbers in their order: 2_x comes before 10_x.
bool comes_before(const EvalProblem& one, const EvalProblem& other);
bool is_naturally_before(std::string_view one, std::string_view other);

/// Those of all problems for which `is_counted` holds.
template <class Test>
int count_solutions(const std::vector<EvalProblem>& problems, const Test& is_counted) {
  int count = 0;
  for (const EvalProblem& problem : problems)
    count += static_cast<int>(std::ranges::count_if(problem.solutions, is_counted));
  return count;
}

/// What keeps an evaluation from passing, and what it leaves out without that.
Words doubts_of(const Evaluation& evaluation);
Words gaps_of(const Evaluation& evaluation);

}  // namespace kj

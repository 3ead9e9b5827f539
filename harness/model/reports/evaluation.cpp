#include "model/reports/evaluation.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>

namespace kj {

bool is_naturally_before(std::string_view one, std::string_view other) {
  return strverscmp(std::string(one).c_str(), std::string(other).c_str()) < 0;
}

bool comes_before(const EvalProblem& one, const EvalProblem& other) {
  return one.group == other.group ? is_naturally_before(one.name, other.name)
                                  : is_naturally_before(one.group, other.group);
}

Words doubts_of(const Evaluation& evaluation) {
  int broken = 0, unjudged = 0, judged = 0;
  for (const EvalProblem& problem : evaluation.problems) {
    broken += problem.fault.empty() ? 0 : 1;
    for (const EvalSolution& solution : problem.solutions) {
      unjudged += solution.verdict == Verdict::skipped && problem.fault.empty() ? 1 : 0;
      judged += solution.is_correct() || is_fault(solution.verdict) ? 1 : 0;
    }
  }
  Words doubts;
  if (broken > 0) doubts.push_back(counted(broken, "problem") + " could not be used");
  if (unjudged > 0) doubts.push_back(counted(unjudged, "solution") + " could not be judged");
  if (judged == 0 && doubts.empty()) doubts.emplace_back("nothing could be judged");
  return doubts;
}

Words gaps_of(const Evaluation& evaluation) {
  Words gaps;
  if (std::ssize(evaluation.shards) < evaluation.shard_count)
    gaps.push_back(fmt::format("of the shards 0 to {}, this has only {}",
                               evaluation.shard_count - 1, fmt::join(evaluation.shards, ", ")));
  const int declining = count_solutions(evaluation.problems, [](const EvalSolution& one) {
    return one.verdict == Verdict::unsupported;
  });
  if (declining > 0) gaps.push_back(counted(declining, "solution") + " declined required cases");
  const int partial = count_solutions(evaluation.problems, [](const EvalSolution& one) {
    return one.is_correct() && one.passed < one.cases;
  });
  if (partial > 0) gaps.push_back(counted(partial, "solution") + " passed with some cases not run");
  return gaps;
}

}  // namespace kj

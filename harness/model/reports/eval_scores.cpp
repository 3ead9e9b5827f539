#include "model/reports/eval_scores.hpp"

#include <algorithm>

namespace kj {

std::vector<const EvalSolution*> correct_first_samples(std::span<const EvalProblem> problems) {
  std::vector<const EvalSolution*> firsts;
  for (const EvalProblem& problem : problems) {
    const auto first = std::ranges::find(problem.solutions, 0, &EvalSolution::sample);
    if (first != problem.solutions.end() && first->is_correct()) firsts.push_back(&*first);
  }
  return firsts;
}

double fast_share(std::span<const EvalProblem> problems, double p) {
  const auto fast =
      std::ranges::count_if(correct_first_samples(problems),
                            [p](const EvalSolution* one) { return p == 0 || one->speedup > p; });
  return problems.empty() ? 0 : static_cast<double>(fast) / static_cast<double>(problems.size());
}

std::vector<FastShare> fast_shares(std::span<const EvalProblem> problems) {
  const bool has_speedups = std::ranges::any_of(
      correct_first_samples(problems), [](const EvalSolution* one) { return one->speedup > 0; });
  std::vector<FastShare> shares;
  for (const double p : {0.0, 0.5, 0.8, 1.0, 1.5, 2.0}) {
    if (p == 0 || has_speedups) shares.push_back({p, fast_share(problems, p)});
  }
  return shares;
}

double pass_share(std::span<const EvalProblem> problems, int k) {
  double sum = 0;
  int count = 0;
  for (const EvalProblem& problem : problems) {
    const std::int64_t all = std::ssize(problem.solutions);
    const std::int64_t wrong =
        all - std::ranges::count_if(problem.solutions, &EvalSolution::is_correct);
    double all_wrong = 1;
    for (std::int64_t drawn = 0; drawn < std::min<std::int64_t>(k, all); ++drawn)
      all_wrong *= static_cast<double>(wrong - drawn) / static_cast<double>(all - drawn);
    sum += 1 - all_wrong;
    count += all > 0 ? 1 : 0;
  }
  return count == 0 ? 0 : sum / count;
}

std::vector<PassShare> pass_shares(std::span<const EvalProblem> problems) {
  int most = 1;
  for (const EvalProblem& problem : problems)
    most = std::max(most, static_cast<int>(problem.solutions.size()));
  std::vector<PassShare> shares;
  for (const int k : {1, 2, 5, 10, 100}) {
    if (k < most) shares.push_back({k, pass_share(problems, k)});
  }
  shares.push_back({most, pass_share(problems, most)});
  return shares;
}

}  // namespace kj

// fast_p and pass@k, as KernelBench defines them. Pure functions of an evaluation's problems.
#pragma once

#include <span>

#include "model/reports/evaluation.hpp"
#include "model/reports/leaderboard.hpp"

namespace kj {

struct PassShare {
  int k = 1;
  double share = 0;
};

/// Sample 0 of each problem where that is correct.
std::vector<const EvalSolution*> correct_first_samples(std::span<const EvalProblem> problems);

/// The share of all problems whose sample 0 is correct and more than `p` times as fast as the
/// baseline. At 0 it needs no time.
double fast_share(std::span<const EvalProblem> problems, double p);

/// At KernelBench's values of p; only at 0 if no correct sample 0 has a speed-up.
std::vector<FastShare> fast_shares(std::span<const EvalProblem> problems);

/// The chance that one of `k` solutions, drawn without replacement, is correct: the mean over the
/// problems that have solutions. From a problem with fewer than `k`, all are drawn.
double pass_share(std::span<const EvalProblem> problems, int k);

/// At 1, 2, 5, 10 and 100, up to and with the most solutions that a problem has.
std::vector<PassShare> pass_shares(std::span<const EvalProblem> problems);

}  // namespace kj

// The report of an evaluation that never ran.
#pragma once

#include <fmt/format.h>

#include <cmath>

#include "kjudge/random.hpp"
#include "model/reports/report_file.hpp"

namespace kj::test {

inline Result made_up_result(const EvalProblem& problem, const EvalSolution& solution) {
  Result result{.problem = problem.name, .solution = solution.name, .case_name = "4x8x64"};
  if (solution.is_correct()) return result;
  result.failure = Failure{solution.verdict, solution.cause};
  if (solution.verdict != Verdict::wrong_answer) return result;
  const std::string edge = std::string(30, '0') + "99";
  result.failure->element = {
      0,   {0, 0, 60}, "1.5",
      "0", 1e-6,       ErrorMap{{4, 8, 64}, {"1111", "11111111", edge}, Words(8, edge)}};
  return result;
}

/// With levels of 100 problems, of which every 60th is broken.
inline Report made_up_evaluation(int problems, int samples) {
  constexpr std::array verdicts{Verdict::pass,          Verdict::pass,
                                Verdict::wrong_answer,  Verdict::wrong_answer,
                                Verdict::compile_error, Verdict::pass};
  Report report{.complete = true, .evaluation = Evaluation{}};
  const Noise noise(1);
  std::int64_t draws = 0;
  for (int i = 0; i < problems; ++i) {
    EvalProblem& problem = report.evaluation->problems.emplace_back(EvalProblem{
        .name = fmt::format("{}_Conv2d_ReLU_BiasAdd{}", i + 1, i % 3 == 0 ? "_Scale_Softmax" : ""),
        .group = fmt::format("level{}", 1 + i / 100),
        .fault = i % 60 == 59 ? "its reference is not repeatable" : ""});
    for (int sample = 0; sample < samples; ++sample) {
      EvalSolution& solution = problem.solutions.emplace_back(
          EvalSolution{.name = fmt::format("sample_{}", sample), .sample = sample});
      if (problem.fault.empty()) {
        solution.verdict = verdicts.at(noise.below(++draws, verdicts.size()));
        solution.passes_suite = solution.is_correct() || noise.below(++draws, 4) == 0;
      }
      if (solution.is_correct())
        solution.speedup = std::exp(static_cast<double>(noise.below(++draws, 400)) / 100 - 2.5);
      if (solution.verdict == Verdict::wrong_answer)
        solution.cause =
            "128 of 2048 elements of output 0 are wrong; all are in the last 4 columns";
      if (solution.verdict == Verdict::compile_error) solution.cause = "it does not compile";
      report.results.push_back(made_up_result(problem, solution));
    }
  }
  return report;
}

}  // namespace kj::test

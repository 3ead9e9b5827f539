#include "model/reports/evaluation_fields.hpp"

#include "model/reports/eval_scores.hpp"

namespace kj {
namespace {

void eval_solution_fields(Fields& io, EvalSolution& solution) {
  io.value("name", solution.name, Fields::required);
  io.value("path", solution.path);
  io.value("sample", solution.sample);
  io.value("verdict", solution.verdict, Fields::required);
  io.value("cause", solution.cause, Fields::sparse);
  io.value("case", solution.case_name, Fields::sparse);
  io.value("passed", solution.passed);
  io.value("cases", solution.cases);
  io.value("device", solution.device);
  io.value("passes_suite", solution.passes_suite, Fields::sparse);
  io.value("mark", solution.mark, Fields::sparse);
  io.positive("time_s", solution.seconds, Fields::sparse);
  io.positive("speedup", solution.speedup, Fields::sparse);
  io.value("scaled", solution.is_scaled, Fields::sparse);
}

void eval_problem_fields(Fields& io, EvalProblem& problem) {
  io.value("name", problem.name, Fields::required);
  io.value("path", problem.path);
  io.value("group", problem.group);
  io.value("level", problem.level, Fields::sparse);
  io.value("id", problem.id, Fields::sparse);
  io.value("fault", problem.fault, Fields::sparse);
  io.objects("solutions", problem.solutions, eval_solution_fields);
}

}  // namespace

void fast_share_fields(Fields& io, FastShare& fast) {
  io.value("p", fast.p, Fields::required);
  io.value("share", fast.share, Fields::required);
}

void evaluation_fields(Fields& io, Evaluation& evaluation) {
  io.value("options", evaluation.options);
  io.value("shard_count", evaluation.shard_count);
  io.value("shards", evaluation.shards);
  if (!io.is_reading()) {
    std::vector<FastShare> fast = fast_shares(evaluation.problems);
    std::vector<PassShare> passing = pass_shares(evaluation.problems);
    io.objects("fast_p", fast, fast_share_fields);
    io.objects("pass_at_k", passing, [](Fields& inner, PassShare& one) {
      inner.value("k", one.k);
      inner.value("share", one.share);
    });
  }
  io.value("notes", evaluation.notes);
  io.objects("problems", evaluation.problems, eval_problem_fields, Fields::required);
}

}  // namespace kj

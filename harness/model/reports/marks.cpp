#include "model/reports/marks.hpp"

#include <algorithm>

namespace kj {
namespace {

// On a device, a call that launches nothing leaves all the work to the libraries that it calls.
Words answer_sources(const CallTrace& trace) {
  const bool is_all_theirs = trace.sees_launches && trace.kernels.empty();
  return trace.answer_from.empty() && is_all_theirs ? names_in(trace.library_calls)
                                                    : trace.answer_from;
}

}  // namespace

std::optional<CallTrace> whole_trace(const ResultGroup& results) {
  std::optional<CallTrace> whole;
  for (const Result* result : results) {
    if (result->work) merge_trace(whole, *result->work);
  }
  return whole;
}

std::string mark_of(const ResultGroup& results) {
  const std::optional<CallTrace> whole = whole_trace(results);
  if (!whole || results[0]->role == Role::peer) return "";
  Words sources;
  int traced = 0, theirs = 0;
  for (const Result* result : results) {
    if (!result->work) continue;
    const Words names = answer_sources(*result->work);
    // A call that did nothing, as on an empty tensor, tells neither way.
    if (!result->work->kernels.empty() || !result->work->library_calls.empty()) ++traced;
    if (!names.empty()) ++theirs;
    append_new(sources, names);
  }
  Words parts;
  if (whole->sees_launches && whole->kernels.empty()) parts.emplace_back("it launched no kernel");
  if (theirs > 0)
    parts.push_back("the answer comes from " + first_names(sources) +
                    (theirs < traced ? " on " + counted(theirs, "case") : ""));
  return join(parts, ", and ");
}

Marks marks_in(const Report& report) {
  Marks marks;
  // It keeps only a few results of each solution.
  if (report.evaluation) {
    for (const EvalProblem& problem : report.evaluation->problems) {
      for (const EvalSolution& one : problem.solutions) {
        if (one.is_correct() && !one.mark.empty()) marks[{problem.name, one.name}] = one.mark;
      }
    }
    return marks;
  }
  for (const ResultGroup& problem : group_by(group_of(report.results), &Result::problem)) {
    for (const ResultGroup& own : group_by(problem, &Result::solution)) {
      if (std::string mark = mark_of(own); !mark.empty())
        marks[{own[0]->problem, own[0]->solution}] = std::move(mark);
    }
  }
  return marks;
}

std::string mark_on(const Marks& marks, const std::string& problem, const std::string& solution) {
  const auto found = marks.find({problem, solution});
  return found == marks.end() ? "" : found->second;
}

}  // namespace kj

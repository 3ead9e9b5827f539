// What every view of a report says, as plain text that is not yet escaped.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "model/reports/report.hpp"
#include "report/rendering/grid.hpp"
#include "report/rendering/tone.hpp"

namespace kj {

/// "2 threads", or "2 ranks x 1 thread"
std::string configuration_text(const Result& result);
/// "cpu", or "cub [cuda]"
std::string solution_label(const Result& result);
/// The time of the fastest peer on the same case, over the result's own. 0 if there is none.
double over_fastest_peer(const Result& result, const ResultGroup& others);
/// "2.50x"
std::string times_text(double ratio);
/// "83%"
std::string share_text(double share);

/// The configurations and the cache rule of one problem's results.
std::string conditions_text(const ResultGroup& results);

/// A row for each solution of one problem.
Grid verdict_grid(const ResultGroup& results);

/// A row for each solution of one problem that launched kernels or called libraries, or should
/// have.
Grid work_grid(const ResultGroup& results, bool is_verbose);

/// A row for each result of one problem. Where there are many cases, only the timed ones, unless
/// `is_verbose`.
Grid case_grid(const ResultGroup& results, bool is_verbose);

/// Geometric means over the cases that one solution was timed on. Each is 0 if a case lacks it.
struct Means {
  const Result* solution;
  int cases;
  double speedup, over_peer, roofline;
  int roofline_cases;
};

/// Of those that are not launch-bound. 0 for one that has no floor.
std::vector<double> roofline_shares(const ResultGroup& timed);

std::vector<Means> means_of(const ResultGroup& results);
/// A row for each of those, unless there is only one timed case.
Grid mean_grid(const ResultGroup& results);

/// Each solution's notes, each once.
Words note_lines(const ResultGroup& results);

Cell verdict_cell(const Result& result);

/// The faults of each solution that has any. One that did not load has one, for all its cases.
/// One that was shrunk comes first.
std::vector<ResultGroup> faults_by_solution(const ResultGroup& results);

/// "wrong_answer: mine on argmin, case rows, 2 threads"
std::string failure_title(const Result& result);

/// Printable lines, each after `indent`: the cause, the element, the output and how to repeat it.
/// Long output is shortened unless `is_verbose`.
std::string failure_details(const Result& result, bool is_verbose, const std::string& indent = "");

/// The scope, the precision and the sandbox, where a report has them.
Words rule_lines(const Report& report);

/// "12 passed, 1 failed"
std::string result_tally(std::span<const Result> results);

}  // namespace kj

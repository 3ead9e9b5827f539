// An evaluation in words and tables, for a terminal and for the other renderers.
#pragma once

#include <span>

#include "model/reports/evaluation.hpp"
#include "report/rendering/grid.hpp"

namespace kj {

/// "120 of 200 solutions correct, to 50 problems"
std::string evaluation_tally(const Evaluation& evaluation);

/// The problems of each group, which are neighbours.
std::vector<std::span<const EvalProblem>> groups_of(const Evaluation& evaluation);

/// "pass", "wrong_answer" and so on.
Cell verdict_cell(const EvalSolution& solution);
/// The speed-up of a pass, or else the first line of the cause, with its case.
std::string outcome_text(const EvalSolution& solution);

/// A row for each solution.
Grid solution_grid(std::span<const EvalProblem> problems);

struct TitledGrid {
  std::string title;
  Grid grid;
  Words remarks{};
};

/// The scores, why solutions failed, where the suite's rule disagrees, the marked solutions and the
/// broken problems; none is empty. Long tables are cut unless `is_whole`.
std::vector<TitledGrid> evaluation_tables(const Evaluation& evaluation, bool is_whole);

/// Those tables, and if `is_verbose` a row for each solution.
std::string render_evaluation(const Evaluation& evaluation, bool color, bool is_verbose);

}  // namespace kj

#include "report/views/evaluation_view.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "model/reports/eval_scores.hpp"
#include "report/rendering/escape.hpp"
#include "report/views/failure_reasons.hpp"
#include "report/views/summary.hpp"

namespace kj {
namespace {

constexpr std::size_t most_table_rows = 20;
constexpr std::size_t most_cause_length = 240;

std::string percent_text(double share) { return fmt::format("{:.1f}%", 100 * share); }

std::string count_if_any(int count) { return count > 0 ? std::to_string(count) : ""; }

TitledGrid score_table(const Evaluation& evaluation) {
  const std::vector<FastShare> fast = fast_shares(evaluation.problems);
  const std::vector<PassShare> passing = pass_shares(evaluation.problems);
  TitledGrid table{"Scores", {{"", ">problems", ">solutions", ">correct", ">marked"}}};
  for (const FastShare& one : fast) table.grid.headings.push_back(fmt::format(">fast_{:g}", one.p));
  for (const PassShare& one : passing)
    table.grid.headings.push_back(fmt::format(">pass@{}", one.k));
  const auto add_row = [&](const std::string& name, std::span<const EvalProblem> problems) {
    int solutions = 0, correct = 0, marked = 0;
    for (const EvalProblem& problem : problems) {
      for (const EvalSolution& one : problem.solutions) {
        ++solutions;
        correct += one.is_correct() ? 1 : 0;
        marked += one.is_correct() && !one.mark.empty() ? 1 : 0;
      }
    }
    Row row{{name},
            {std::to_string(problems.size())},
            {std::to_string(solutions)},
            {std::to_string(correct)},
            {count_if_any(marked), Tone::warning}};
    for (const FastShare& one : fast)
      row.push_back({percent_text(fast_share(problems, one.p)), Tone::bold});
    for (const PassShare& one : passing)
      row.push_back({percent_text(pass_share(problems, one.k)), Tone::bold});
    table.grid.rows.push_back(row);
  };
  const auto groups = groups_of(evaluation);
  for (const auto group : groups) add_row(group[0].group, group);
  if (groups.size() > 1) add_row("all", evaluation.problems);

  table.remarks = {
      "fast_p is the share of problems whose sample 0 is correct and more than p times as fast as "
      "the reference."};
  const std::vector<const EvalSolution*> firsts = correct_first_samples(evaluation.problems);
  const auto untimed = std::ranges::count(firsts, 0.0, &EvalSolution::speedup);
  const std::string why =
      std::ranges::count(firsts, Device::cuda_emulated, &EvalSolution::device) > 0
          ? " (emulated CUDA is never timed)"
          : "";
  if (fast.size() == 1) {
    table.remarks.push_back("There is no fast_p above 0: no sample 0 has a speed-up" + why + ".");
  } else if (untimed > 0) {
    table.remarks.push_back(
        fmt::format("fast_p above 0 is a lower bound: there is no speed-up for {}{}.",
                    counted(untimed, "correct sample"), why));
  }
  if (std::ranges::any_of(firsts, &EvalSolution::is_scaled))
    table.remarks.emplace_back("Some speed-ups are on problems that were scaled down.");
  append(table.remarks, evaluation.notes);
  return table;
}

TitledGrid reason_table(const Evaluation& evaluation) {
  struct Tally {
    int solutions = 0, passing_suite = 0;
    std::string example;
  };
  std::map<std::pair<Verdict, std::string>, Tally> by_reason;
  for (const EvalProblem& problem : evaluation.problems) {
    for (const EvalSolution& solution : problem.solutions) {
      if (solution.is_correct()) continue;
      Tally& tally = by_reason[{solution.verdict, reason_of(solution)}];
      if (++tally.solutions == 1) tally.example = problem.name + ", " + solution.name;
      tally.passing_suite += solution.passes_suite == true ? 1 : 0;
    }
  }
  std::vector<std::pair<std::pair<Verdict, std::string>, Tally>> sorted(by_reason.begin(),
                                                                        by_reason.end());
  std::ranges::stable_sort(sorted, {}, [](const auto& one) { return -one.second.solutions; });
  Grid grid{{">solutions", ">pass the suite", "verdict", "reason", "such as"}};
  for (const auto& [key, tally] : sorted)
    grid.rows.push_back({{std::to_string(tally.solutions), Tone::bold},
                         {count_if_any(tally.passing_suite), Tone::warning},
                         verdict_cell(EvalSolution{.verdict = key.first}),
                         {key.second},
                         {tally.example, Tone::dim}});
  return {"Why solutions did not pass", grid};
}

TitledGrid agreement_table(const Evaluation& evaluation) {
  TitledGrid table{"Beside the suite's own rule",
                   {{"", ">the suite passes", ">the suite fails", ">its rule was not reached"}}};
  if (count_solutions(evaluation.problems,
                      [](const EvalSolution& one) { return one.passes_suite.has_value(); }) == 0)
    return table;
  const std::vector<std::pair<const char*, bool (*)(Verdict)>> sides{
      {"kjudge passes", [](Verdict verdict) { return verdict == Verdict::pass; }},
      {"kjudge fails", is_fault},
      {"skipped or unsupported",
       [](Verdict verdict) { return verdict != Verdict::pass && !is_fault(verdict); }}};
  for (const auto& side : sides) {
    Row& row = table.grid.rows.emplace_back(Row{{side.first}});
    for (const std::optional<bool> suite : {std::optional(true), std::optional(false), {}}) {
      row.push_back({std::to_string(count_solutions(evaluation.problems, [&](const auto& one) {
        return side.second(one.verdict) && one.passes_suite == suite;
      }))});
    }
  }
  return table;
}

TitledGrid disagreement_table(const Evaluation& evaluation) {
  std::vector<EvalProblem> problems = evaluation.problems;
  for (EvalProblem& problem : problems) {
    std::erase_if(problem.solutions, [](const EvalSolution& one) {
      return !(one.is_correct() ? one.passes_suite == false
                                : is_fault(one.verdict) && one.passes_suite == true);
    });
  }
  return {"Where the two disagree", solution_grid(problems)};
}

TitledGrid marked_table(const Evaluation& evaluation) {
  std::vector<EvalProblem> problems = evaluation.problems;
  for (EvalProblem& problem : problems)
    std::erase_if(problem.solutions,
                  [](const EvalSolution& one) { return !one.is_correct() || one.mark.empty(); });
  return {"Correct, but a library did the work", solution_grid(problems)};
}

TitledGrid broken_table(const Evaluation& evaluation) {
  Grid grid{{"problem", ">solutions", "fault"}};
  for (const EvalProblem& problem : evaluation.problems) {
    if (!problem.fault.empty())
      grid.rows.push_back(
          {{problem.name},
           {std::to_string(problem.solutions.size())},
           {shortened(first_line(problem.fault), 2 * most_cause_length), Tone::warning}});
  }
  return {"Problems that could not be used", grid};
}

}  // namespace

std::string evaluation_tally(const Evaluation& evaluation) {
  const auto& problems = evaluation.problems;
  return fmt::format(
      "{} of {} correct, to {}", count_solutions(problems, &EvalSolution::is_correct),
      counted(count_solutions(problems, [](const EvalSolution&) { return true; }), "solution"),
      counted(std::ssize(problems), "problem"));
}

std::vector<std::span<const EvalProblem>> groups_of(const Evaluation& evaluation) {
  std::vector<std::span<const EvalProblem>> groups;
  const auto& all = evaluation.problems;
  for (auto first = all.begin(); first != all.end();) {
    const auto last = std::find_if(
        first, all.end(), [&](const EvalProblem& one) { return one.group != first->group; });
    groups.emplace_back(first, last);
    first = last;
  }
  return groups;
}

Cell verdict_cell(const EvalSolution& solution) {
  return {to_string(solution.verdict), solution.is_correct()        ? Tone::good
                                       : is_fault(solution.verdict) ? Tone::bad
                                                                    : Tone::dim};
}

std::string outcome_text(const EvalSolution& solution) {
  if (!solution.is_correct())
    return (solution.case_name.empty() ? "" : solution.case_name + ": ") +
           shortened(first_line(solution.cause), most_cause_length);
  Words facts{solution.speedup > 0 ? times_text(solution.speedup) : "",
              solution.seconds > 0 ? seconds_text(solution.seconds) : "",
              solution.passed < solution.cases
                  ? fmt::format("{} of {} cases", solution.passed, solution.cases)
                  : "",
              solution.mark.empty() ? "" : "marked: " + solution.mark};
  std::erase(facts, "");
  return join(facts, ", ");
}

Grid solution_grid(std::span<const EvalProblem> problems) {
  Grid grid{{"problem", "solution", "verdict", "suite", ""}};
  for (const EvalProblem& problem : problems) {
    for (const EvalSolution& one : problem.solutions) {
      const char* suite = !one.passes_suite ? "" : *one.passes_suite ? "pass" : "fail";
      grid.rows.push_back(
          {{problem.name},
           {one.name},
           verdict_cell(one),
           {suite, one.passes_suite == one.is_correct() ? Tone::dim : Tone::warning},
           {outcome_text(one)}});
    }
  }
  return grid;
}

std::vector<TitledGrid> evaluation_tables(const Evaluation& evaluation, bool is_whole) {
  std::vector tables{score_table(evaluation),     reason_table(evaluation),
                     agreement_table(evaluation), disagreement_table(evaluation),
                     marked_table(evaluation),    broken_table(evaluation)};
  std::erase_if(tables, [](const TitledGrid& table) { return table.grid.rows.empty(); });
  for (TitledGrid& table : tables) {
    std::vector<Row>& rows = table.grid.rows;
    if (is_whole || &table == tables.data() || rows.size() <= most_table_rows) continue;
    table.remarks.push_back(
        fmt::format("And {} more, which --verbose shows.", rows.size() - most_table_rows));
    rows.resize(most_table_rows);
  }
  return tables;
}

std::string render_evaluation(const Evaluation& evaluation, bool color, bool is_verbose) {
  std::string text =
      is_verbose ? "\n" + terminal_table(solution_grid(evaluation.problems), color) : "";
  for (const TitledGrid& table : evaluation_tables(evaluation, is_verbose)) {
    text += "\n" + paint(table.title, Tone::bold, color) + "\n" + terminal_table(table.grid, color);
    for (const std::string& remark : table.remarks)
      text += "  " + paint(remark, Tone::dim, color) + "\n";
  }
  return text + "\n";
}

}  // namespace kj

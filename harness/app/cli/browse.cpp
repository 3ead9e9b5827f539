// `list` and `describe`: what there is to solve.
#include <fmt/format.h>

#include <algorithm>

#include "app/cli/command.hpp"
#include "app/cli/problem_options.hpp"
#include "catalog/problems/problems.hpp"
#include "catalog/problems/solutions.hpp"
#include "catalog/selection/built_in.hpp"
#include "report/rendering/grid.hpp"

namespace kj {
namespace {

std::string inputs_text(const Task& task) {
  constexpr std::size_t most = 4;
  Words inputs;
  for (const Input& input : task.item.inputs) {
    inputs.push_back(
        inputs.size() == most ? "..." : to_string(input.spec.dtype) + to_string(input.spec.shape));
    if (inputs.size() > most) break;
  }
  return join(inputs, " ");
}

std::vector<Task> tasks_of_all_suites(const Problem& problem, const Scope* scope) {
  std::vector<Task> tasks = built_in_tasks(problem, Suite::full, 0, 0, scope);
  for (const Task& task : built_in_tasks(problem, Suite::gpu, 0, 0, scope)) {
    if (task.item.suite == Suite::gpu && std::ranges::count(tasks, task.hash, &Task::hash) == 0)
      tasks.push_back(task);
  }
  return tasks;
}

ExitStatus list(const Arguments& arguments) {
  const bool color = wants_color(stdout);
  const std::shared_ptr<const Scope> scope = parse_scope(arguments);
  const Words named = problems_in(scope.get(), arguments.positional());
  const bool every_case = !named.empty();
  std::string text;
  for (const std::string& name : every_case ? named : problem_names()) {
    const Problem& problem = load_problem(name);
    Words solutions;
    for (const Solution& solution : trusted_solutions(problem))
      solutions.push_back(solution.name + (solution.role == Role::peer ? " (peer)" : ""));
    const std::vector<Task> tasks = tasks_of_all_suites(problem, scope.get());
    Grid table{{"case", "suite", "use", "inputs"}};
    for (const Task& task : tasks) {
      if (!task.is_timed() && !every_case) continue;
      table.rows.push_back({{task.item.name},
                            {to_string(task.item.suite)},
                            {task.is_timed() ? "timed" : "checked"},
                            {inputs_text(task), Tone::dim}});
    }
    const std::int64_t edge_cases = std::ranges::count(tasks, false, &Task::is_timed);
    const int has_random = as_suite(problem) == nullptr ? 1 : 0;
    text += fmt::format(
        "{}{}  {}\n  solutions: {}\n  cases: {} at the edges, {} random ({} in the full suite), {} "
        "timed\n{}",
        text.empty() ? "" : "\n", paint(name, Tone::bold, color), printable(problem.summary),
        join(solutions, ", "), edge_cases, has_random * random_case_count(Suite::quick),
        has_random * random_case_count(Suite::full), std::ssize(tasks) - edge_cases,
        terminal_table(table, color));
  }
  print(text);
  return exit_ok;
}

ExitStatus describe(const Arguments& arguments) {
  const std::shared_ptr<const Scope> scope = parse_scope(arguments);
  const Problem& problem = the_problem(problems_in(scope.get(), arguments.positional()));
  std::string text = statement_of(problem);
  if (scope) {
    text += "\n## Scope\n\nOnly this is required, and no case of it may be declined: " +
            scope_text(*scope) + ".\n\n";
    const std::vector<Task> quick = built_in_tasks(problem, Suite::quick, 0, 0, scope.get());
    for (const Task& task : tasks_of_all_suites(problem, scope.get())) {
      if (!task.is_timed()) continue;
      const bool is_quick = std::ranges::count(quick, task.hash, &Task::hash) > 0;
      text += fmt::format("- Timed{}: {}, {}\n",
                          is_quick ? "" : " in the " + to_string(task.item.suite) + " suite",
                          task.item.name, inputs_text(task));
    }
  }
  std::erase(text, '\r');
  print(printable(text, true));
  return exit_ok;
}

Options browsing_options() {
  Options options = scope_options();
  options.insert(options.begin(),
                 {problems_option(), {"python", "PATH", "the interpreter for Python problems"}});
  return options;
}

Command list_command() {
  return {"list",
          "[PROBLEM...]",
          "List problems, solutions and timed cases; for a named problem, all its cases",
          "list argmin",
          browsing_options(),
          list};
}

Command describe_command() {
  return {"describe",        "PROBLEM",          "Print a problem's statement",
          "describe argmin", browsing_options(), describe};
}

const CommandEntry list_entry(10, list_command);
const CommandEntry describe_entry(20, describe_command);

}  // namespace
}  // namespace kj

#include "app/cli/problem_options.hpp"

#include <fmt/format.h>

#include "base/system/errors.hpp"
#include "catalog/problems/problems.hpp"
#include "catalog/selection/contest_file.hpp"

namespace kj {

Option problems_option() {
  return {"problems-dir", "DIR", "a problem of your own, or a folder of them; repeatable", true};
}

void name_problems_at_paths(Arguments& arguments, const std::string& operands) {
  const bool is_first = operands == "PROBLEM" || operands.starts_with("PROBLEM ");
  if (arguments.has("git") || (!is_first && !operands.starts_with("[PROBLEM...]"))) return;
  const Words words = arguments.positional();
  for (std::size_t i = 0; i < words.size() && (i == 0 || !is_first); ++i) {
    std::error_code absent;
    const std::optional<ProblemSource> found = problem_at(fs::canonical(words[i], absent));
    if (found && (found->suite || !is_plain_name(words[i])))
      arguments.restate(i, found->name, problems_option().name, words[i]);
  }
}

void open_catalog(const Arguments& arguments) {
  if (arguments.has("git")) return;  // Each commit has a project of its own.
  std::error_code gone;
  const std::optional<fs::path> file = find_project_file(fs::current_path(gone));
  Project project = file ? read_project(*file) : Project{};
  for (const std::string& folder : arguments.all("problems-dir")) {
    add_problem_folder(project, folder);
    if (project.problems.empty() && !arguments.has("problem"))
      throw UsageError(folder + ": it holds no problem (`kjudge new --problem NAME` writes one)");
  }
  use_project(project, arguments.text("python").value_or(""));
  for (const ProjectSolution& solution : project.solutions) {
    if (!contains(problem_names(), solution.problem))
      throw UsageError(project.file.string() + ": " +
                       unknown_name("problem", solution.problem, problem_names()));
  }
}

Options scope_options() {
  return {{"contest", "FILE", "a contest file, which gives a scope"},
          {"dtype", "NAME,...", "require only these dtypes", true},
          {"layout", "NAME,...", "require only these layouts: " + join(layout_names(), ", "), true},
          {"ndim", "N,...", "require only first inputs with so many dimensions"},
          {"attr", "NAME=VALUE,...", "require only these values of an attr; repeatable", true},
          {"timed", "REGEX|FILE",
           "time only the cases that match, or those of a .json or .jsonl file; repeatable", true}};
}

std::shared_ptr<const Scope> parse_scope(const Arguments& arguments) {
  bool is_narrowed = false;
  for (const Option& option : scope_options())
    is_narrowed = is_narrowed || arguments.has(option.name);
  if (!is_narrowed) return nullptr;
  Scope scope = arguments.has("contest") ? read_contest(*arguments.text("contest")) : Scope{};
  if (arguments.has("dtype")) scope.dtypes = arguments.items("dtype");
  if (arguments.has("layout")) scope.layouts = arguments.items("layout");
  if (arguments.has("ndim")) scope.dimensions = arguments.integers("ndim", 0, 16);
  if (arguments.has("timed")) scope.timed = arguments.all("timed");
  if (arguments.has("forbid")) scope.forbidden = arguments.all("forbid");
  if (const auto device = arguments.text("device"))
    scope.device = scope_device(device->substr(0, device->find_first_of(":-")));
  for (const std::string& text : arguments.all("attr")) {
    const std::size_t sign = text.find('=');
    if (sign == std::string::npos)
      throw UsageError(fmt::format("--attr takes NAME=VALUE, such as dim=-1, not '{}'", text));
    scope.attrs[std::string(trim(text.substr(0, sign)))] = split_values(text.substr(sign + 1));
  }
  tidy_scope(scope);
  return std::make_shared<const Scope>(std::move(scope));
}

Words problem_words(const Arguments& arguments) {
  Words names;
  for (const Option& option : scope_options()) names.push_back(option.name);
  names.push_back(problems_option().name);
  return arguments.given(names);
}

Words problems_in(const Scope* scope, const Words& named) {
  if (scope == nullptr || scope->problem.empty()) return named;
  if (!named.empty() && named != Words{scope->problem}) {
    throw UsageError(fmt::format("{} is a contest for {}, not {}", scope->file, scope->problem,
                                 join(named, " and ")));
  }
  return {scope->problem};
}

}  // namespace kj

// `new`: a first solution, or a first problem.
#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "app/cli/command.hpp"
#include "app/cli/problem_options.hpp"
#include "base/system/credentials.hpp"
#include "base/system/paths.hpp"
#include "catalog/problems/problems.hpp"
#include "catalog/problems/python_problem.hpp"
#include "catalog/selection/scope_filter.hpp"

namespace kj {
namespace {

std::string as_command(Words words, const Words& more = {}) {
  words.insert(words.begin(), program_name());
  append(words, more);
  return shell_command(words);
}

// A problem without a starter of its own lends its baseline.
fs::path starter_of(const Problem& problem) {
  const ProblemSource& source = source_of(problem);
  for (const char* name : {"starter.cpp", "starter.py", "solutions/baseline.cpp"}) {
    std::error_code absent;
    if (fs::exists(source.origin / name, absent)) return source.origin / name;
  }
  if (source.is_python()) return source.plugin;
  throw UsageError(
      fmt::format("{} has no starter.cpp in {}", problem.name, source.origin.string()));
}

bool is_python_starter(const Problem& problem) {
  return source_of(problem).suite || starter_of(problem).extension() == ".py";
}

std::string starter_text(const Problem& problem, const Scope* scope) {
  const fs::path file = starter_of(problem);
  std::string text =
      file == source_of(problem).plugin ? python_starter(source_of(problem)) : read_file(file);
  if (scope == nullptr) return text;
  const ScopeFilter validated(scope, problem);
  return fmt::format("{} Only this is required, and no case of it may be declined: {}.\n\n{}",
                     is_python_starter(problem) ? "#" : "//", printable(scope_text(*scope)), text);
}

ExitStatus start_solution(const Arguments& arguments) {
  const std::shared_ptr<const Scope> scope = parse_scope(arguments);
  const Problem& problem = the_problem(problems_in(scope.get(), arguments.positional()));
  const bool is_python = is_python_starter(problem);
  const fs::path path = arguments.text("output").value_or(is_python ? problem.name + "_solution.py"
                                                                    : problem.name + ".cpp");
  const std::string text = starter_text(problem, scope.get());
  if (path == "-") {
    print(text);
    return exit_ok;
  }
  if (!contains(is_python ? Words{".py"} : Words{".cpp", ".cc", ".cxx"}, path.extension().string()))
    throw UsageError(path.string() + (is_python ? ": the starter is Python, so name a .py file"
                                                : ": the starter is C++, so name a .cpp file"));
  write_new_file(path, text, "choose another name with --output");
  print(
      fmt::format("Wrote {}. To check and time it:\n  {}\n", printable(path.string()),
                  as_command({"run", problem.name, "--solution", path}, problem_words(arguments))));
  return exit_ok;
}

ExitStatus start_problem(const Arguments& arguments) {
  const std::string name = *arguments.text("problem");
  if (!arguments.positional().empty()) throw UsageError("give either PROBLEM or --problem NAME");
  if (!is_plain_name(name))
    throw UsageError(
        fmt::format("'{}' cannot name a problem (use letters, digits, _ and -)", name));
  if (contains(problem_names(), name))
    throw UsageError(fmt::format("there is already a problem named {}", name));
  const Project& project = current_project();
  const Words given = arguments.all("problems-dir");
  const bool has_home =
      !project.folders.empty() &&
      std::ranges::count(project.problems, project.folders[0], &ProblemSource::origin) == 0;
  const fs::path home =
      arguments.text("output").value_or(!given.empty() ? given[0]
                                        : has_home     ? fs::proximate(project.folders[0]).string()
                                                       : ".");
  const bool is_python = arguments.choice("language", {"cpp", "python"}) == "python";
  const fs::path path = (home / (is_python ? name + ".py" : name)).lexically_normal();
  if (fs::exists(path)) throw UsageError(path.string() + " already exists, and was left alone");

  const auto copy = [&](const char* from, const fs::path& to) {
    write_new_file(to,
                   boost::replace_all_copy(read_file(share_folder() / "templates/problem" / from),
                                           "@NAME@", name),
                   "choose another name");
    print("Wrote " + printable(to.string()) + "\n");
  };
  if (is_python) {
    copy("problem.py", path);
  } else {
    for (const char* file : {"README.md", "problem.cpp", "cases.jsonl", "CMakeLists.txt"})
      copy(file, path / file);
    copy("baseline.cpp", path / "solutions/baseline.cpp");
  }
  bool is_found = given.empty() && std::ranges::count(project.folders, fs::canonical(home)) > 0;
  if (project.file.empty() && given.empty() && home == "." && !is_kjudge_checkout(".")) {
    write_new_file(project_file_name, "{\"problems\": [\".\"]}\n", "add the problem to it");
    print(fmt::format("Wrote {}\n", project_file_name));
    is_found = true;
  }
  print("To check and time it:\n  " +
        as_command({"run", name}, is_found ? Words{} : Words{"--problems-dir", path}) + "\n");
  return exit_ok;
}

Command new_command() {
  Options options{{"output,o", "PATH",
                   "the solution's file, or - to print it (default: PROBLEM.cpp); the folder for a "
                   "new problem"},
                  {"problem", "NAME", "write a working problem of this name instead"},
                  {"language", "cpp|python", "of the new problem (default: cpp)"},
                  {"python", "PATH", "the interpreter for Python problems"},
                  problems_option()};
  append(options, scope_options());
  return {"new",
          "PROBLEM | --problem NAME",
          "Write a working solution, or a working problem, to start from",
          "new argmin --output mine.cpp",
          options,
          [](const Arguments& arguments) {
            return arguments.has("problem") ? start_problem(arguments) : start_solution(arguments);
          }};
}

const CommandEntry new_entry(25, new_command);

}  // namespace
}  // namespace kj

#include "catalog/problems/solutions.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "base/system/errors.hpp"
#include "base/system/paths.hpp"
#include "catalog/problems/problems.hpp"
#include "catalog/problems/python_problem.hpp"
#include "catalog/sources/archive.hpp"
#include "catalog/sources/solution_folder.hpp"
#include "catalog/toolchain/gpus.hpp"

namespace kj {
namespace {

std::vector<Solution> prebuilt_solutions(const std::string& problem) {
  std::vector<Solution> solutions;
  for (const std::string_view extension : {".so", ".py", ".cuda"}) {
    for (const fs::path& file : files_in(library_folder() / "solutions" / problem, extension)) {
      // A CUDA solution is known by its recipe, whether or not nvcc has built it.
      if (extension == ".so" && fs::exists(fs::path(file).replace_extension(".cuda"))) continue;
      solutions.push_back({.name = file.stem(),
                           .language = language_of(file).value_or(Language::cuda),
                           .source = file});
    }
  }
  return solutions;
}

Solution declared_solution(const ProjectSolution& declared, const fs::path& project_folder) {
  Solution solution{.language = language_of(declared.file).value_or(Language::shared_object),
                    .source = declared.file};
  if (declared.build.empty()) solution = solution_or_refusal(declared.file);
  solution.name = declared.name;
  solution.flags_of_own = declared.flags;
  solution.libraries_of_own = declared.libraries;
  solution.build_command = declared.build;
  solution.build_folder = project_folder;
  return solution;
}

void put_by_name(std::vector<Solution>& solutions, Solution solution) {
  std::erase_if(solutions, [&](const Solution& other) { return other.name == solution.name; });
  solution.argument = solution.name;
  solution.is_trusted = true;
  solution.role = role_of_name(solution.name);
  solutions.push_back(std::move(solution));
}

}  // namespace

Solution solution_at(const std::string& argument) {
  const fs::path path = argument;
  if (access(path.c_str(), R_OK) != 0) {
    const std::string cause = errno_text();
    throw UsageError(fmt::format("{}: cannot read it: {}{}", argument, cause, near_miss(path)));
  }
  const std::optional<std::string> stem =
      fs::is_regular_file(path) ? archive_stem(path) : std::nullopt;
  if (stem || fs::is_directory(path)) {
    const fs::path folder = stem ? unpacked(path) : fs::canonical(path);
    return {.name = stem.value_or(folder.filename()),
            .argument = argument,
            .language = read_solution_folder(folder).language,
            .source = folder};
  }
  // A suite may have its solutions in JSON.
  const std::optional<Language> language =
      extension_of(path) == ".json" ? Language::python : language_of(path);
  if (!language || !fs::is_regular_file(path))
    throw UsageError(argument +
                     ": a solution must be a .cpp, .c, .cu, .py or .so file, a folder, or a .zip "
                     "or .tar of one");
  return {.name = path.stem(),
          .argument = argument,
          .language = *language,
          .source = fs::absolute(path)};
}

Solution solution_or_refusal(const fs::path& path) {
  try {
    return solution_at(path);
  } catch (const UsageError& error) {
    return {.name = path.stem(),
            .argument = path,
            .source = fs::absolute(path),
            .unusable =
                Failure{.verdict = Verdict::compile_error, .cause = error.what(), .at_load = true}};
  }
}

void tell_apart(std::vector<Solution>& solutions) {
  for (const bool by_path : {false, true}) {
    std::map<std::string, int> uses;
    for (const Solution& solution : solutions) ++uses[solution.name];
    for (Solution& solution : solutions) {
      if (solution.is_trusted || uses[solution.name] == 1) continue;
      solution.name = by_path ? solution.argument
                              : (archive_stem(solution.argument) ? fs::path(solution.argument)
                                                                 : solution.source)
                                    .filename()
                                    .string();
    }
  }
}

std::vector<Solution> project_solutions(const Project& project, const std::string& problem) {
  std::vector<Solution> solutions;
  const auto source = std::ranges::find(project.problems, problem, &ProblemSource::name);
  if (source != project.problems.end() && source->suite) {
    for (const std::string& name : {std::string(baseline_name), std::string("cuda_baseline")}) {
      if (name != baseline_name && device::gpus().found.empty()) continue;
      put_by_name(solutions, {.name = name,
                              .language = Language::python,
                              .source = reference_file(*source->suite, source->origin),
                              .environment = {{reference_variable, "eager"}}});
    }
  } else if (source != project.problems.end()) {
    const bool is_folder = fs::is_directory(source->origin);
    const fs::path script = is_folder ? source->origin / "problem.py" : source->origin;
    if (script.extension() == ".py" && fs::exists(script)) {
      put_by_name(solutions, {.name = std::string(baseline_name),
                              .language = Language::python,
                              .source = script,
                              .environment = {{reference_variable, "eager"}}});
    }
    for (const fs::path& path : sorted_entries(source->origin / "solutions")) {
      if (!is_clutter(path) && is_plain_name(path.stem()) &&
          (language_of(path) || fs::is_directory(path)))
        put_by_name(solutions, solution_or_refusal(path));
    }
  }
  for (const ProjectSolution& declared : project.solutions) {
    if (declared.problem == problem)
      put_by_name(solutions, declared_solution(declared, project.file.parent_path()));
  }
  for (Solution& solution : solutions) {
    if (!project.file.empty())
      solution.environment[import_roots_variable] = import_roots_in(project.file.parent_path());
  }
  return solutions;
}

std::vector<Solution> trusted_solutions(const Problem& problem) {
  std::vector<Solution> solutions;
  if (source_of(problem).is_built_in) {
    for (Solution& solution : prebuilt_solutions(problem.name))
      put_by_name(solutions, std::move(solution));
  }
  for (Solution& solution : project_solutions(current_project(), problem.name))
    put_by_name(solutions, std::move(solution));
  // Under `ab --git`, the problem may be another commit's than the project is.
  for (Solution& solution : solutions) {
    if (!solution.environment.contains(reference_variable)) continue;
    solution.source = source_of(problem).plugin;
    for (const auto& [name, value] : source_of(problem).environment)
      solution.environment[name] = value;
  }
  if (problem.verifier && contains(problem.peers, compiled_peer_name) &&
      std::ranges::count(solutions, compiled_peer_name, &Solution::name) == 0) {
    const ProblemSource& source = source_of(problem);
    Solution peer{.name = compiled_peer_name,
                  .language = Language::python,
                  .source = source.plugin,
                  .environment = source.environment,
                  .compiles = true};
    peer.environment[reference_variable] = "compiled";
    put_by_name(solutions, std::move(peer));
  }
  for (Solution& solution : solutions) {
    if (contains(problem.peers, solution.name)) solution.role = Role::peer;
    if (solution.language == Language::python && is_built_in(solution))
      solution.compiles = contains(split(read_file(solution.source), '\n'), "COMPILES = True");
  }
  std::ranges::stable_sort(solutions, {}, [](const Solution& solution) {
    return std::pair(solution.role == Role::peer, solution.name != baseline_name);
  });
  return solutions;
}

bool is_path(const std::string& argument) {
  return argument.find_first_of("./") != std::string::npos;
}

std::vector<Solution> choose_solutions(const Problem& problem, const Words& arguments) {
  std::vector<Solution> shipped = trusted_solutions(problem);
  if (arguments.empty()) return shipped;
  std::vector<Solution> chosen;
  for (const std::string& argument : arguments) {
    if (std::ranges::count(chosen, argument, &Solution::argument) > 0) continue;
    if (is_path(argument)) {
      chosen.push_back(solution_at(argument));
    } else if (const auto found = std::ranges::find(shipped, argument, &Solution::name);
               found != shipped.end()) {
      chosen.push_back(*found);
    }
  }
  for (Solution& solution : chosen) solution.is_named = true;
  tell_apart(chosen);
  return chosen;
}

}  // namespace kj

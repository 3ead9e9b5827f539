#include "catalog/problems/problems.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <map>

#include "base/system/errors.hpp"
#include "base/system/paths.hpp"
#include "catalog/problems/defaults.hpp"
#include "catalog/problems/plugin_build.hpp"
#include "catalog/problems/python_problem.hpp"
#include "catalog/problems/suite_problem.hpp"

namespace kj {
namespace {

struct LoadedProblem {
  ProblemSource source;
  Problem problem;
};

struct Catalog {
  Project project;
  std::string python;
  Words names;
  std::map<std::string, ProblemSource> sources;
  std::map<fs::path, LoadedProblem> loaded;
};

Catalog& catalog() {
  // Never destroyed: its functions belong to plug-ins, whose own statics may have gone first.
  static auto* const only = new Catalog;
  return *only;
}

void describe_from_plugin(const ProblemSource& source, Problem& problem) {
  void* library = dlopen(source.plugin.c_str(), RTLD_NOW | RTLD_NODELETE);
  void* entry = library == nullptr ? nullptr : dlsym(library, "kj_describe_problem");
  if (entry == nullptr) {
    const std::string message = "cannot load problem " + source.name + ": " + dlerror();
    if (source.is_built_in) throw std::runtime_error(message);
    throw UsageError(message);
  }
  reinterpret_cast<decltype(&kj_describe_problem)>(entry)(problem);
}

}  // namespace

void use_project(Project project, const std::string& python) {
  Catalog& all = catalog();
  all.project = std::move(project);
  all.python = python;
  all.names.clear();
  all.sources.clear();
}

const Project& current_project() { return catalog().project; }

const Words& problem_names() {
  Catalog& all = catalog();
  if (!all.names.empty()) return all.names;
  std::vector<ProblemSource> sources = all.project.problems;
  const fs::path folder = library_folder() / "problems";
  for (const fs::path& file : files_in(folder, ".so"))
    sources.push_back({file.stem(), share_folder() / "problems" / file.stem(), file, "", true});
  if (sources.empty()) throw std::runtime_error("there are no problems in " + folder.string());
  for (const ProblemSource& source : sources) {
    if (all.sources.emplace(source.name, source).second) all.names.push_back(source.name);
  }
  return all.names;
}

Words default_problem_names() {
  const Words own = problems_named_by(current_project());
  return own.empty() ? problem_names() : own;
}

std::string near_miss(const fs::path& path) {
  Words neighbours;
  for (const fs::path& file :
       files_in(path.has_parent_path() ? path.parent_path() : ".", path.extension().string()))
    neighbours.push_back(file.filename());
  const std::string guess = nearest(path.filename().string(), neighbours);
  return guess.empty() ? "" : "; did you mean '" + guess + "'?";
}

const Problem& load_problem(const std::string& name) {
  if (name.find_first_of("./") != std::string::npos) {
    const std::string start = "'" + name + "' is not a problem: ";
    if (access(name.c_str(), R_OK) != 0) {
      const std::string cause = errno_text();
      throw UsageError(start + cause + near_miss(name));
    }
    throw UsageError(start +
                     "neither a Python file with `reference` and `CASES` or with `Model` and "
                     "`get_inputs`, nor a folder with problem.cpp, problem.py, task.yml, "
                     "challenge.py or definition.json (give a file with --solution or --case)");
  }
  if (!contains(problem_names(), name))
    throw UsageError(unknown_name("problem", name, problem_names()));
  ProblemSource& source = catalog().sources.at(name);
  if (source.plugin.empty()) build_plugin(source, catalog().python);
  return load_plugin(source);
}

const Problem& the_problem(const Words& names) {
  if (names.size() != 1)
    throw UsageError("name one problem (one of: " + join(problem_names(), ", ") + ")");
  return load_problem(names[0]);
}

const Problem& load_plugin(const ProblemSource& source) {
  const auto [place, is_new] =
      catalog().loaded.try_emplace(source.plugin, LoadedProblem{source, {}});
  Problem& problem = place->second.problem;
  if (!is_new) return problem;
  try {
    if (source.suite) {
      describe_suite_problem(source, problem);
    } else if (source.is_python()) {
      describe_python_problem(source, problem);
    } else {
      describe_from_plugin(source, problem);
    }
    problem.name = source.name;
    supply_defaults(problem);
  } catch (...) {
    catalog().loaded.erase(place);
    throw;
  }
  return problem;
}

const ProblemSource& source_of(const Problem& problem) {
  for (const auto& [plugin, one] : catalog().loaded) {
    if (&one.problem == &problem) return one.source;
  }
  static const ProblemSource none;
  return none;
}

std::string statement_of(const Problem& problem) {
  const ProblemSource& source = source_of(problem);
  if (source.is_python()) return python_statement(source);
  const std::string statement = read_if_present(source.origin / "README.md");
  return statement.empty() ? "# " + problem.name + "\n\n" + problem.summary + "\n" : statement;
}

}  // namespace kj

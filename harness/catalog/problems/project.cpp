#include "catalog/problems/project.hpp"

#include <fmt/format.h>
#include <re2/re2.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/system/errors.hpp"
#include "model/formats/json_records.hpp"
#include "model/formats/json_values.hpp"

namespace kj {
namespace {

// Its commands get run, so one that another user left in a place like /tmp does not count.
bool is_planted(const fs::path& file) {
  struct stat own{}, folder{};
  return lstat(file.c_str(), &own) == 0 && stat(file.parent_path().c_str(), &folder) == 0 &&
         (folder.st_mode & S_IWOTH) != 0 && own.st_uid != geteuid() && own.st_uid != folder.st_uid;
}

// So that the project means the same from any working directory, and in another commit's tree.
Words anchored(const Words& words, const fs::path& folder) {
  return with_paths_moved(words, [&](const fs::path& path) { return folder / path; });
}

ProjectSolution parse_project_solution(const nlohmann::json& object, const fs::path& folder) {
  require_keys(object, {"problem", "name", "file", "build", "flags", "libs"}, "key");
  for (const char* key : {"problem", "file"}) {
    if (member(object, key) == nullptr)
      throw InvalidCase(fmt::format("a solution lacks \"{}\"", key));
  }
  ProjectSolution solution{.problem = parse_text(object["problem"], "problem"),
                           .file = (folder / parse_text(object["file"], "file")).lexically_normal(),
                           .flags = anchored(parse_words(object, "flags"), folder),
                           .libraries = anchored(parse_words(object, "libs"), folder)};
  if (!solution.file.has_filename()) solution.file = solution.file.parent_path();
  const nlohmann::json* name = member(object, "name");
  solution.name = name != nullptr ? parse_text(*name, "name") : solution.file.stem().string();
  if (!is_plain_name(solution.name))
    throw InvalidCase(
        fmt::format("'{}' cannot name a solution (give a \"name\" of letters, digits, _ and -)",
                    solution.name));
  if (const nlohmann::json* build = member(object, "build"))
    solution.build = parse_text(*build, "build");
  return solution;
}

void parse_project(const nlohmann::json& object, Project& project) {
  require_keys(object, {"problems", "solutions"}, "key");
  const fs::path folder = project.file.parent_path();
  for (const std::string& path : parse_words(object, "problems"))
    add_problem_folder(project, folder / path);
  const nlohmann::json* solutions = member(object, "solutions");
  if (solutions == nullptr) return;
  if (!solutions->is_array()) throw InvalidCase("\"solutions\" must be a list");
  for (const nlohmann::json& item : *solutions) {
    ProjectSolution solution = parse_project_solution(item, folder);
    for (const ProjectSolution& other : project.solutions) {
      if (other.problem == solution.problem && other.name == solution.name)
        throw InvalidCase(
            fmt::format("two solutions of {} are named {}", other.problem, other.name));
    }
    project.solutions.push_back(std::move(solution));
  }
}

}  // namespace

std::optional<ProblemSource> problem_at(const fs::path& path) {
  std::error_code absent;
  const std::string stem = path.stem();
  if (fs::is_directory(path, absent)) {
    if (fs::exists(path / "problem.cpp", absent) || fs::exists(path / "problem.py", absent))
      return ProblemSource{path.filename(), path};
  } else if (!fs::is_regular_file(path, absent)) {
    return std::nullopt;
  } else if (path.extension() == ".py") {
    static const RE2 reference(
        R"((?m)^(?:\xef\xbb\xbf)?(?:(?:def|class|from .* import|from .* as) +reference\b|reference *[:=]))",
        RE2::Latin1);
    const std::string text = "\n" + read_if_present(path);
    if (RE2::PartialMatch(text, reference) &&
        RE2::PartialMatch(text, RE2(R"(\n(?:\xef\xbb\xbf)?CASES)", RE2::Latin1)))
      return ProblemSource{stem, path};
  } else if (path.extension() == ".so" &&
             read_if_present(path).find("kj_describe_problem") != std::string::npos) {
    return ProblemSource{stem.starts_with("lib") ? stem.substr(3) : stem, path, path};
  }
  const std::optional<SuiteFormat> suite = suite_of(path);
  if (!suite) return std::nullopt;
  std::string name = fs::is_directory(path, absent) ? path.filename().string() : stem;
  RE2::GlobalReplace(&name, RE2(R"(^-|[^\w-])", RE2::Latin1), "_");
  return ProblemSource{
      .name = name, .origin = path, .environment = suite_environment(*suite, path), .suite = suite};
}

std::optional<fs::path> find_project_file(fs::path folder, const fs::path& top) {
  for (;; folder = folder.parent_path()) {
    std::error_code absent;
    fs::path file = folder / project_file_name;
    if (fs::is_regular_file(file, absent) && !is_planted(file)) return file;
    if (folder == top || folder == folder.parent_path()) return std::nullopt;
  }
}

Project read_project(const fs::path& file, const fs::path& stand_in) {
  Project project{.file = file};
  read_json_object(stand_in.empty() ? file : stand_in,
                   [&](const nlohmann::json& object) { parse_project(object, project); });
  for (ProblemSource& source : project.problems)
    source.environment[import_roots_variable] = import_roots_in(file.parent_path());
  return project;
}

void add_problem_folder(Project& project, const fs::path& folder) {
  std::error_code error;
  const fs::path real = fs::canonical(folder, error);
  if (error)
    throw UsageError(
        fmt::format("{}: cannot look for problems there: {}", folder.string(), error.message()));
  project.folders.push_back(real);
  const Paths paths = problem_at(real) ? Paths{real} : sorted_entries(real);
  for (const fs::path& path : paths) {
    const std::optional<ProblemSource> found = problem_at(path);
    if (!found) continue;
    if (!is_plain_name(found->name))
      throw UsageError(path.string() + ": a problem's name may hold only letters, digits, _ and -");
    const auto other = std::ranges::find(project.problems, found->name, &ProblemSource::name);
    if (other == project.problems.end()) {
      project.problems.push_back(*found);
    } else if (other->origin != path) {
      throw UsageError(fmt::format("{} and {} are both the problem {} (rename one)",
                                   other->origin.string(), path.string(), found->name));
    }
  }
}

Words with_paths_moved(Words words, const std::function<fs::path(const fs::path&)>& move) {
  const Words takers{"-I",       "-L",       "-isystem",    "-iquote",    "-idirafter",
                     "-include", "-imacros", "-Wl,-rpath,", "-Wl,-rpath="};
  const Words linked{".a", ".o", ".so", ".c", ".cc", ".cpp", ".cxx", ".cu", ".s", ".S"};
  bool is_taken = false;
  for (std::string& word : words) {
    const auto taker = std::ranges::find_if(
        takers, [&](const std::string& option) { return word.starts_with(option); });
    const bool is_file =
        !word.starts_with('-') && (contains(linked, fs::path(word).extension().string()) ||
                                   word.find(".so.") != std::string::npos);
    if (std::exchange(is_taken, contains(takers, word)) || is_file) {
      word = move(word);
    } else if (taker != takers.end() && !is_taken && word[taker->size()] != '$') {
      word = *taker + move(word.substr(taker->size())).string();
    }
  }
  return words;
}

std::string import_roots_in(const fs::path& folder) {
  return join({folder, folder / "src", folder / "python"}, "\n");
}

Words problems_named_by(const Project& project) {
  Words names;
  for (const ProblemSource& problem : project.problems) names.push_back(problem.name);
  for (const ProjectSolution& solution : project.solutions) {
    if (!contains(names, solution.problem)) names.push_back(solution.problem);
  }
  return names;
}

bool is_plain_name(const std::string& name) {
  return !name.empty() && name[0] != '-' && std::ranges::all_of(name, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-';
  });
}

bool is_kjudge_checkout(const fs::path& folder) {
  std::error_code absent;
  return fs::exists(folder / "harness/include/kjudge/problem.hpp", absent);
}

}  // namespace kj

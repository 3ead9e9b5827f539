#include "app/eval/solution_files.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/system/errors.hpp"
#include "catalog/sources/archive.hpp"
#include "catalog/sources/solution_folder.hpp"

namespace kj {
namespace {

constexpr int most_solution_depth = 4;

struct RunFile {
  int level = 0, id = 0, sample = 0;
};

std::optional<RunFile> as_run_file(const fs::path& path) {
  static const RE2 name(R"(level_(\d{1,6})_problem_(\d{1,6})_sample_(\d{1,6})_kernel\.py)",
                        RE2::Latin1);
  RunFile file;
  return RE2::FullMatch(path.filename().string(), name, &file.level, &file.id, &file.sample)
             ? std::optional(file)
             : std::nullopt;
}

bool is_solution_file(const fs::path& path) {
  std::error_code absent;
  if (extension_of(path) == ".json")
    return fs::is_regular_file(path, absent) &&
           read_if_present(path).find("\"sources\"") != std::string::npos;
  return language_of(path) || archive_stem(path);
}

// A link to a folder could lead anywhere, so it is taken for a file.
bool is_real_folder(const fs::path& path) {
  std::error_code absent;
  return fs::is_directory(fs::symlink_status(path, absent));
}

std::string bare_name(const fs::path& path) {
  return is_real_folder(path) ? path.filename().string() : archive_stem(path).value_or(path.stem());
}

// How many names at the ends of the two paths are the same.
std::ptrdiff_t common_ending(const fs::path& one, const fs::path& other) {
  const Paths ones(one.begin(), one.end()), others(other.begin(), other.end());
  return std::mismatch(ones.rbegin(), ones.rend(), others.rbegin(), others.rend()).first -
         ones.rbegin();
}

class SolutionSearch {
 public:
  explicit SolutionSearch(std::vector<SetProblem>& problems) : problems_(problems) {
    for (SetProblem& problem : problems) by_name_.emplace(problem.summary.name, &problem);
  }

  void visit(const fs::path& folder, int depth) {
    for (const fs::path& path : listing_of(folder)) {
      const bool is_folder = is_real_folder(path);
      if (!is_folder && !is_solution_file(path)) continue;
      const std::optional<RunFile> run_file = as_run_file(path);
      SetProblem* problem = run_file ? numbered(*run_file, path) : named(path);
      if (problem != nullptr && is_folder) {
        add_all_in(path, *problem);
      } else if (problem != nullptr) {
        add(path, *problem);
      } else if (is_folder && depth < most_solution_depth) {
        visit(path, depth + 1);
      } else {
        strays.push_back(path);
      }
    }
  }

  Words strays;

 private:
  static void add(const fs::path& path, SetProblem& problem) { problem.files.push_back(path); }

  static void add_all_in(const fs::path& folder, SetProblem& problem) {
    for (const fs::path& path : listing_of(folder)) {
      if (is_real_folder(path) || is_solution_file(path)) add(path, problem);
    }
  }

  // Those that `fit` rates highest, and above 0, must be one.
  template <class Fit>
  static SetProblem* best_of(std::vector<SetProblem*> candidates, const fs::path& path,
                             const Fit& fit) {
    std::erase_if(candidates, [&](const SetProblem* one) { return fit(*one) <= 0; });
    std::ranges::stable_sort(candidates, {}, [&](const SetProblem* one) { return -fit(*one); });
    if (candidates.size() > 1 && fit(*candidates[0]) == fit(*candidates[1]))
      throw UsageError(
          fmt::format("{} could be for {} or for {} (name a narrower folder of problems)",
                      path.string(), candidates[0]->summary.path, candidates[1]->summary.path));
    return candidates.empty() ? nullptr : candidates[0];
  }

  SetProblem* named(const fs::path& path) {
    std::vector<SetProblem*> candidates;
    for (auto [one, end] = by_name_.equal_range(bare_name(path)); one != end; ++one)
      candidates.push_back(one->second);
    return best_of(candidates, path, [&](const SetProblem& problem) {
      return common_ending(path.parent_path() / bare_name(path), problem.relative);
    });
  }

  // Where no folder is named after a level, the problems' numbers alone decide.
  SetProblem* numbered(const RunFile& file, const fs::path& path) {
    std::vector<SetProblem*> candidates;
    bool has_levels = false;
    for (SetProblem& problem : problems_) {
      has_levels = has_levels || problem.summary.level > 0;
      if (problem.summary.id == file.id && file.id > 0) candidates.push_back(&problem);
    }
    if (!has_levels && !candidates.empty() && only_level_.value_or(file.level) != file.level)
      throw UsageError(fmt::format(
          "{}: there are solutions for several levels, and no folder of problems is named levelN",
          path.string()));
    if (!candidates.empty()) only_level_ = file.level;
    return best_of(candidates, path, [&](const SetProblem& problem) {
      return !has_levels || problem.summary.level == file.level ? 1 : 0;
    });
  }

  std::vector<SetProblem>& problems_;
  std::multimap<std::string, SetProblem*> by_name_;
  std::optional<int> only_level_;
};

// KernelBench's files say their number, and the others take the lowest that is free.
void number_solutions(SetProblem& problem) {
  std::map<int, fs::path> by_sample;
  std::map<std::string, int> uses;
  for (const fs::path& file : problem.files) {
    ++uses[bare_name(file)];
    const std::optional<RunFile> run_file = as_run_file(file);
    if (run_file && !by_sample.try_emplace(run_file->sample, file).second)
      throw UsageError(fmt::format("{} and {} are the same sample (name the folder of one run)",
                                   by_sample[run_file->sample].string(), file.string()));
  }
  int next = 0;
  for (const fs::path& file : problem.files) {
    while (!as_run_file(file) && !by_sample.try_emplace(next++, file).second) {
    }
  }
  problem.files.clear();
  for (const auto& [sample, file] : by_sample) {
    problem.files.push_back(file);
    problem.summary.solutions.push_back({.name = as_run_file(file)
                                                     ? fmt::format("sample_{}", sample)
                                                 : uses[bare_name(file)] == 1 ? bare_name(file)
                                                                              : file.string(),
                                         .path = file,
                                         .sample = sample,
                                         .cause = "it has not been judged yet"});
  }
}

}  // namespace

Words assign_solutions(std::vector<SetProblem>& problems, const fs::path& folder) {
  SolutionSearch search(problems);
  // A path that starts with a dash would be taken for an option.
  search.visit(folder.string().starts_with('-') ? "." / folder : folder, 0);
  std::set<std::string> solved_groups;
  for (const SetProblem& problem : problems) {
    if (!problem.files.empty()) solved_groups.insert(problem.summary.group);
  }
  if (solved_groups.empty())
    throw UsageError(fmt::format(
        "{}: it holds no solution to these problems: no level_L_problem_ID_sample_K_kernel.py of "
        "their levels, and no file or folder with a problem's name, such as {}",
        folder.string(), problems[0].summary.name));
  std::erase_if(problems,
                [&](const SetProblem& one) { return !solved_groups.contains(one.summary.group); });

  std::map<std::string, int> uses;
  for (const SetProblem& problem : problems) ++uses[problem.summary.name];
  std::set<std::string> names;
  for (SetProblem& problem : problems) {
    EvalProblem& summary = problem.summary;
    if (uses[summary.name] > 1) summary.name.insert(0, summary.group + "/");
    if (!names.insert(summary.name).second)
      throw UsageError(summary.path + ": another problem beside it has its name (rename one)");
    number_solutions(problem);
  }
  std::ranges::sort(problems, comes_before, &SetProblem::summary);
  return search.strays;
}

}  // namespace kj

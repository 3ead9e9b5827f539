#include "comparing/commits.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "catalog/problems.hpp"
#include "comparing/paired.hpp"

namespace kj {
namespace {

// The same place in a checkout, for a path inside the repository.
fs::path counterpart(const fs::path& path, const Commits& commits, const Checkout& side) {
  const fs::path real = fs::weakly_canonical(fs::absolute(path));
  const fs::path& root = commits.repository.root();
  if (real == root) return side.root;
  return is_below(real, root) ? side.root / real.lexically_relative(root) : real;
}

// kjudge's own problems and C++ solutions are built by its CMake files.
std::string own_build_command(const std::string& target) {
  return fmt::format(
      "cmake -S . -B build -G Ninja -DKJUDGE_TESTS=OFF -DKJUDGE_UNITY=ON -DKJUDGE_CUDA=OFF && "
      "cmake "
      "--build build --target {}",
      shell_word(target));
}

Project own_project(const fs::path& root, const Selection& selection) {
  Project project{.file = root / "CMakeLists.txt"};
  for (const fs::path& reference : files_in(root / "reference", ".cpp")) {
    const std::string problem = reference.stem();
    if (!selection.problems.empty() && !contains(selection.problems, problem)) continue;
    project.problems.push_back({problem, root / "problems" / problem,
                                root / "build/lib/kjudge/problems" / (problem + ".so")});
    for (const std::string& name :
         selection.solutions.empty() ? Words{"cpu"} : selection.solutions) {
      const fs::path stem = root / "solutions" / problem / name;
      const auto has = [&](const char* extension) {
        return !is_path(name) &&
               (fs::exists(stem.string() + extension) || !files_in(stem, extension).empty());
      };
      if (has(".cu")) {
        // As a user's would be: for the GPU that is present, or else for the emulator.
        project.solutions.push_back(
            {.problem = problem,
             .name = name,
             .file = fs::is_directory(stem) ? stem : fs::path(stem) += ".cu",
             .flags = {"-I" + (root / "solutions").string()}});
      } else if (has(".cpp")) {
        project.solutions.push_back({problem, name,
                                     root / "build/lib/kjudge/solutions" / problem / (name + ".so"),
                                     own_build_command(fmt::format("{}_{}", problem, name))});
      } else if (has(".py")) {
        project.solutions.push_back({problem, name, stem.string() + ".py"});
      }
    }
  }
  return project;
}

Project project_at(const Commits& commits, const Checkout& side, const Words& folders,
                   const Selection& selection) {
  const std::optional<fs::path> file =
      find_project_file(counterpart(".", commits, side), side.root);
  if (!file && folders.empty() && is_kjudge_checkout(side.root))
    return own_project(side.root, selection);
  Project project = file ? read_project(*file) : Project{};
  for (const std::string& folder : folders) {
    if (const fs::path there = counterpart(folder, commits, side); fs::exists(there))
      add_problem_folder(project, there);
  }
  return project;
}

void build_own_problems(const Project& project, Progress& progress) {
  if (project.file.filename() != "CMakeLists.txt") return;
  for (const ProblemSource& source : project.problems) {
    progress.begin("Building the old commit's " + source.name, 0);
    try {
      run_build_command(own_build_command("problem_" + source.name), project.file.parent_path(),
                        source.plugin);
    } catch (const Failure& failure) {
      std::fputs(printable(failure.output, true).c_str(), stderr);
      throw std::runtime_error(
          fmt::format("the old commit's problem {} does not build", source.name));
    }
  }
}

// Without --solution: all but the peers and, unless it is wanted, the baseline.
std::vector<Solution> versions_at(const Commits& commits, const Checkout& side,
                                  const Project& project, const Problem& problem, const Job& job,
                                  bool wants_baseline) {
  const Words& wanted = job.selection.solutions;
  std::vector<Solution> solutions = project_solutions(project, problem.name);
  std::erase_if(solutions, [&](const Solution& solution) {
    return wanted.empty() ? contains(problem.peers, solution.name) ||
                                (!wants_baseline && solution.name == baseline_name)
                          : !contains(wanted, solution.name);
  });
  for (const std::string& argument : wanted) {
    if (!is_path(argument) || !fs::exists(counterpart(argument, commits, side))) continue;
    solutions.push_back(solution_or_refusal(counterpart(argument, commits, side)));
  }
  // Each is built with its own commit's headers and libraries, never the work tree's.
  const auto add_moved = [&](Words& own, const Words& given) {
    own.insert(own.end(), given.begin(), given.end());
    own = with_paths_moved(own, [&](const fs::path& path) {
      return is_below(path, side.root) ? path : counterpart(path, commits, side);
    });
  };
  for (Solution& solution : solutions) {
    add_moved(solution.flags_of_own, job.build.flags);
    add_moved(solution.libraries_of_own, job.build.libraries);
    solution.argument = solution.source;  // So that a repeat command runs this commit's version.
  }
  return solutions;
}

Comparison one_sided(const Problem& problem, const Solution& solution, bool is_old) {
  Comparison comparison{.problem = problem.name,
                        .case_name = "all cases",
                        .outcome = is_old ? Change::removed : Change::added};
  (is_old ? comparison.old_solution : comparison.new_solution) = solution.name;
  if (is_old) comparison.old_verdict = Verdict::pass;
  comparison.note = fmt::format("only the {} commit has {}", is_old ? "old" : "new", solution.name);
  return comparison;
}

}  // namespace

std::vector<ProblemPlan> duels_between(const Commits& commits, const Words& folders, Job& job,
                                       Comparisons& comparisons, Progress& progress) {
  Selection& selection = job.selection;
  const Project old_project = project_at(commits, commits.old_side, folders, selection);
  const Project new_project = project_at(commits, commits.new_side, folders, selection);
  if (selection.problems.empty() && selection.case_files.empty() &&
      problems_named_by(old_project).empty())
    throw UsageError(
        "the old commit has no kjudge.json (add one, or give --problem NAME and --solution PATH)");
  build_own_problems(old_project, progress);
  use_project(old_project, job.build.python);
  for (std::string& file : selection.case_files) {
    if (const fs::path there = counterpart(file, commits, commits.old_side); fs::exists(there))
      file = there;
  }
  const std::vector<ProblemPlan> plans = plan_cases(selection, job.settings.seed);
  if (plans.size() > 1 && std::ranges::any_of(selection.solutions, is_path))
    throw UsageError("name the one problem that the file solves, with --problem");

  std::vector<ProblemPlan> duels;
  for (const ProblemPlan& plan : plans) {
    const bool is_alone = project_solutions(old_project, plan.problem->name).size() == 1;
    const auto before =
        versions_at(commits, commits.old_side, old_project, *plan.problem, job, is_alone);
    const auto after =
        versions_at(commits, commits.new_side, new_project, *plan.problem, job, is_alone);
    for (const Solution& solution : before) {
      if (const auto same = std::ranges::find(after, solution.name, &Solution::name);
          same != after.end()) {
        duels.push_back(duel_of(plan, solution, *same));
      } else {
        comparisons.cases.push_back(one_sided(*plan.problem, solution, true));
      }
    }
    for (const Solution& solution : after) {
      if (std::ranges::count(before, solution.name, &Solution::name) > 0) continue;
      comparisons.cases.push_back(one_sided(*plan.problem, solution, false));
      duels.push_back({plan.problem, plan.tasks, {solution}});
    }
  }
  job.build.flags = job.build.libraries = {};
  for (const ProblemSource& source : new_project.problems) {
    if (!contains(problem_names(), source.name))
      comparisons.notes.push_back("the problem " + source.name + " is new, and was not judged");
  }
  if (duels.empty() && comparisons.cases.empty()) {
    throw UsageError(
        selection.solutions.empty()
            ? "neither commit has a solution (list one in kjudge.json, or give --solution PATH)"
            : "neither commit has " + join(selection.solutions, " or "));
  }
  return duels;
}

}  // namespace kj

#include "app/ab/projects.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/judging/baselines.hpp"
#include "base/system/interrupt.hpp"
#include "catalog/problems/problems.hpp"
#include "catalog/problems/solutions.hpp"
#include "catalog/selection/built_in.hpp"
#include "model/tensors/inputs.hpp"

namespace kj {
namespace {

constexpr std::int64_t most_tried_bytes = 256 << 20;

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

bool is_own(const Project& project) { return project.file.filename() == "CMakeLists.txt"; }

const ProblemSource* source_in(const Project& project, const std::string& name) {
  const auto found = std::ranges::find(project.problems, name, &ProblemSource::name);
  return found == project.problems.end() ? nullptr : &*found;
}

bool has_changed(const Commits& commits, const ProblemSource& source) {
  return std::ranges::any_of(commits.changed, [&](const fs::path& name) {
    const fs::path file = commits.new_side.root / name;
    return file == source.origin || name == fs::path("reference") / (source.name + ".cpp") ||
           (is_below(file, source.origin) && !is_below(file, source.origin / "solutions") &&
            name.extension() != ".md");
  });
}

void try_reference(const Task& task, std::uint64_t seed) {
  if (task.needed_bytes() > most_tried_bytes) return;
  const Buffers inputs(TensorRole::input, task.input_specs(), 1, Alignment::aligned);
  InputMaker(task, seed).fill(inputs, 1, "trial");
  const Reference reference = task.problem->reference(task.item, inputs.tensors(0));
  if (!task.outputs.empty() && task.outputs[0].count() > 0)
    reference(0, Shape(task.outputs[0].rank(), 0));
}

// Why the problem cannot be used: `compile_error` if that is its own fault.
std::optional<Failure> flaw_of(const Project& project, const std::string& name, const Job& job,
                               bool runs_reference, Progress& progress) {
  try {
    const ProblemSource* source = source_in(project, name);
    if (source != nullptr && !source->origin.string().ends_with(".py"))
      progress.begin("Building the problem " + name, 0);
    if (source != nullptr && is_own(project))
      run_build_command(own_build_command("problem_" + name), project.file.parent_path(),
                        source->plugin);
    use_project(project, job.build.python);
    const Problem& problem = load_problem(name);
    const ProblemPlan plan{&problem,
                           built_in_tasks(problem, Suite::quick, job.settings.seed, 0, nullptr)};
    if (!runs_reference) return std::nullopt;
    for (const Task& task : plan.tasks) try_reference(task, job.settings.seed);
    test_problem(job, plan, progress);
    return std::nullopt;
  } catch (const Failure& failure) {
    std::fputs(printable(failure.output, true).c_str(), stderr);
    return failure;
  } catch (const Interrupted&) {
    throw;
  } catch (const UsageError& error) {
    return Failure{Verdict::compile_error, error.what()};
  } catch (const InvalidCase& error) {
    return Failure{Verdict::compile_error, error.what()};
  } catch (const std::exception& error) {
    return machine_fault(error.what());
  }
}

}  // namespace

Project project_at(const Commits& commits, const Checkout& side, const Words& folders,
                   const Selection& selection, const fs::path& stand_in) {
  const std::optional<fs::path> file = find_project_file(commits.counterpart(".", side), side.root);
  if (!file && folders.empty() && is_kjudge_checkout(side.root))
    return own_project(side.root, selection);
  Project project = file ? read_project(*file, stand_in) : Project{};
  for (const std::string& folder : folders) {
    if (const fs::path there = commits.counterpart(folder, side); fs::exists(there))
      add_problem_folder(project, there);
  }
  for (ProblemSource& source : project.problems) commits.lead_to(side, source.environment);
  return project;
}

Comparison breakage(const std::string& what, const std::string& cause, bool was_broken) {
  return {.problem = what,
          .case_name = all_cases,
          .outcome = was_broken ? Change::still_failing : Change::newly_failing,
          .new_verdict = Verdict::compile_error,
          .note = cause};
}

std::optional<ProblemChoice> choose_problems(const Commits& commits, const Project& old_project,
                                             const Project& new_project, const Job& job,
                                             Comparisons& comparisons, Progress& progress) {
  const Words old_names = problems_named_by(old_project);
  const Words new_names = problems_named_by(new_project);
  Words names = old_names;
  std::ranges::copy_if(new_names, std::back_inserter(names),
                       [&](const std::string& name) { return !contains(old_names, name); });
  if (!job.selection.problems.empty()) names = job.selection.problems;

  ProblemChoice choice{old_project};
  bool is_broken = false;
  for (const std::string& name : names) {
    const ProblemSource* source = source_in(new_project, name);
    const bool is_changed = source != nullptr && has_changed(commits, *source);
    const bool was_there = contains(old_names, name);
    const std::optional<Failure> old_flaw =
        was_there ? flaw_of(old_project, name, job, is_changed, progress) : std::nullopt;
    if (old_flaw && !contains(new_names, name)) continue;
    // Building one of kjudge's own takes minutes.
    const bool is_tried =
        contains(new_names, name) && (!is_own(new_project) || is_changed || old_flaw);
    if (const auto flaw =
            is_tried ? flaw_of(new_project, name, job, is_changed, progress) : std::nullopt) {
      Comparison& broken =
          comparisons.cases.emplace_back(breakage(name, flaw->cause, old_flaw.has_value()));
      if (!is_fault(flaw->verdict)) broken.outcome = Change::unsure;
      is_broken = true;
    } else if (source != nullptr && (old_flaw || !was_there)) {
      std::erase_if(choice.project.problems,
                    [&](const ProblemSource& one) { return one.name == name; });
      choice.project.problems.push_back(*source);
      comparisons.cases.push_back(
          {.problem = name,
           .case_name = all_cases,
           .outcome = old_flaw ? Change::fixed : Change::added,
           .note = old_flaw ? "the old commit's problem was broken: " + old_flaw->cause
                            : "only the new commit has this problem"});
    } else if (is_changed) {
      choice.changed.push_back(name);
    }
    choice.names.push_back(name);
  }
  if (!is_broken) return choice;
  comparisons.notes.emplace_back("no solution was run, since a problem cannot be used");
  return std::nullopt;
}

}  // namespace kj

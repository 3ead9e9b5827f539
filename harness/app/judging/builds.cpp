#include "app/judging/builds.hpp"

#include "base/system/credentials.hpp"
#include "base/system/errors.hpp"
#include "catalog/problems/problems.hpp"
#include "catalog/toolchain/mpi.hpp"
#include "engine/backends/gpu/assignment.hpp"

namespace kj {

void build_for(Solution& solution, const Problem& problem, const Job& job) {
  if (!solution.loadable.empty()) return;
  if (const ProblemSource& source = source_of(problem); source.suite) {
    adapt_to_suite(solution, *source.suite, source.origin);
  } else if (extension_of(solution.source) == ".json" && fs::is_regular_file(solution.source)) {
    throw UsageError(solution.argument + ": a solution in JSON is for a SOL-ExecBench problem");
  }
  (problem.distribution ? ranks::build_with_mpi : build_solution)(solution, job.build);
  device::assign(solution, problem, job.build, job.settings);
  require_device(job.selection.scope.get(), solution);
}

SolutionInfo describe_solution(const Problem& problem, const Solution& solution) {
  return {problem.name,
          solution.name,
          solution.argument,
          solution.hash,
          solution.source_hash,
          solution.compiler,
          without_credentials(solution.flags),
          solution.interpreter,
          solution.interpreter.empty() ? "" : python_versions(solution.interpreter),
          solution.kernels};
}

void build_solutions(const Job& job, ProblemPlan& plan, Progress& progress) {
  // A shipped .cu file is known to be for a GPU without being compiled.
  std::erase_if(plan.solutions, [&](const Solution& solution) {
    return solution.is_trusted && solution.language == Language::cuda && !job.build.cuda.takes_cuda;
  });
  // A peer that compiles for each shape is there for its time alone.
  std::erase_if(plan.solutions, [&](const Solution& solution) {
    return !job.timed && !solution.is_named && solution.compiles;
  });
  // A peer's work is mostly its library's, which is not counted.
  std::erase_if(plan.solutions, [&](const Solution& solution) {
    return job.counting == Counting::asked && !solution.is_named && solution.role == Role::peer;
  });
  for (Solution& solution : plan.solutions) {
    const bool is_source =
        solution.language != Language::shared_object && solution.language != Language::python;
    if (solution.loadable.empty() && (is_source || !solution.build_command.empty()))
      progress.begin("Compiling " + (solution.is_trusted || solution.argument == solution.source
                                         ? solution.name
                                         : solution.argument),
                     0);
    build_for(solution, *plan.problem, job);
  }
  std::erase_if(plan.solutions, [&](const Solution& solution) {
    return !device::is_chosen(solution, job.build.cuda);
  });
}

}  // namespace kj

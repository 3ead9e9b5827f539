// A problem that is one Python file. See docs/problems.md.
#pragma once

#include "catalog/problems/project.hpp"
#include "kjudge/problem.hpp"

namespace kj {

/// The peer that is torch.compile of a PyTorch problem's reference.
inline constexpr const char* compiled_peer_name = "torch_compile";

/// What a Python problem is checked with unless it states its own fills. The first is timed.
inline Words default_python_fills() {
  return {"normal", "ties", "sparse", "tiny", "huge", "offset", "ends"};
}

class PythonReference;
/// Has the oracle answer for the problem. With `adjusts`, it has the last word on the inputs.
void bind_python_reference(const std::shared_ptr<PythonReference>& python, bool adjusts,
                           Problem& problem);

/// Throws UsageError if the file is not a valid problem. `problem` must not move afterwards.
void describe_python_problem(const ProblemSource& source, Problem& problem);

/// Its docstring, and its tolerances.
std::string python_statement(const ProblemSource& source);

/// A right solution to start from.
std::string python_starter(const ProblemSource& source);

}  // namespace kj

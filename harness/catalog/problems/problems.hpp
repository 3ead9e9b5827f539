// The problems that kjudge came with, and those of the user's project.
#pragma once

#include <string>

#include "catalog/problems/project.hpp"
#include "kjudge/problem.hpp"

namespace kj {

/// From now on the project's problems and solutions are known, and hide built-in ones of the same
/// name. `python` is what --python gave. Runs none of the project's code.
void use_project(Project project, const std::string& python = "");
const Project& current_project();

/// The project's first; each part sorted.
const Words& problem_names();
/// What a command takes if none is named: those that the project is about, or else all.
Words default_problem_names();

/// Builds and loads it on first use, and never unloads it. Throws UsageError.
const Problem& load_problem(const std::string& name);

/// The one that `names` must hold.
const Problem& the_problem(const Words& names);

/// As load_problem, for a source that has its `plugin`.
const Problem& load_plugin(const ProblemSource& source);
const ProblemSource& source_of(const Problem& problem);

std::string statement_of(const Problem& problem);

/// For a path that cannot be read: "; did you mean 'mine.cpp'?", or nothing.
std::string near_miss(const fs::path& path);

}  // namespace kj

// The options that say which problems there are, and how much of one is required.
#pragma once

#include <memory>

#include "app/cli/arguments.hpp"
#include "model/types/scope.hpp"

namespace kj {

/// --problems-dir. A command that has it also obeys kjudge.json.
Option problems_option();

/// Turns each PROBLEM among the `operands` that is a path into its name and a --problems-dir.
void name_problems_at_paths(Arguments& arguments, const std::string& operands);
void open_catalog(const Arguments& arguments);

Options scope_options();
/// Null if nothing narrows the problem. Options replace the same parts of a contest file.
std::shared_ptr<const Scope> parse_scope(const Arguments& arguments);
/// The options that were given, for a command that is to have the same problems and scope.
Words problem_words(const Arguments& arguments);

/// `named`, or else the contest's problem. Throws UsageError if they differ.
Words problems_in(const Scope* scope, const Words& named);

}  // namespace kj

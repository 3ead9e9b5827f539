// Reads a scope, from a contest file or from options.
#pragma once
#include "model/types/scope.hpp"

namespace kj {

inline Words layout_names() { return {"contiguous", "channels_last", "dense", "strided"}; }

/// Gives dtypes and layouts their usual spelling. Throws UsageError for an unknown one.
void tidy_scope(Scope& scope);

/// Nothing for an empty name. Throws UsageError for an unknown one.
std::optional<Device> scope_device(const std::string& name);

/// At the commas that are outside brackets.
Words split_values(const std::string& text);
/// True if an entry of `timed` is a file rather than a pattern.
bool names_case_file(const std::string& text);

/// Throws UsageError.
Scope read_contest(const std::string& file);

}  // namespace kj

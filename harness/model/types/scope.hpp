// A scope: the part of a problem that solutions are required to handle. See docs/contests.md.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/system/text.hpp"
#include "catalog/problems/solutions.hpp"

namespace kj {

class JsonIn;
class JsonOut;

/// As the user stated it, so it can be shown without the problem. What is empty narrows nothing.
struct Scope {
  std::string file{};  ///< The contest file, if there is one.
  std::string name{};  ///< The contest's.
  std::string problem{};
  Words dtypes{};
  Words layouts{};
  std::vector<int> dimensions{};         ///< How many the first input may have.
  std::map<std::string, Words> attrs{};  ///< The values allowed; "none" leaves the attr unset.
  std::string device{};                  ///< "cpu" or "cuda"
  Words timed{};                         ///< Patterns of benchmarks' names, and case files.
};

inline Words layout_names() { return {"contiguous", "channels_last", "dense", "strided"}; }

/// Gives dtypes and layouts their usual spelling. Throws UsageError for an unknown one.
void tidy_scope(Scope& scope);

/// At the commas that are outside brackets.
Words split_values(const std::string& text);
/// True if an entry of `timed` is a file rather than a pattern.
bool names_case_file(const std::string& text);

/// Throws UsageError.
Scope read_contest(const std::string& file);

void write_scope(JsonOut out, const Scope& scope);
Scope read_scope(const JsonIn& in);

/// One line: "float32; contiguous; dim=-1; on cpu". Not yet made printable.
std::string scope_text(const Scope& scope);

/// Inside a scope, which may be null, a solution that the user chose must take every case. Turns
/// its `unsupported` into a `violation`.
void forbid_declining(const Scope* scope, const Solution& solution,
                      std::optional<Failure>& failure);

/// Makes a placed solution of the user's own unusable if the scope names another device.
void require_device(const Scope* scope, Solution& solution);

}  // namespace kj

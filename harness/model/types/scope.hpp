// A scope: the part of a problem that solutions are required to handle. See docs/contests.md.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/system/text.hpp"
#include "model/types/failure.hpp"
#include "model/types/kinds.hpp"
#include "model/types/solution.hpp"

namespace kj {

/// As the user stated it, so it can be shown without the problem. What is empty narrows nothing.
struct Scope {
  std::string file{};  ///< The contest file, if there is one.
  std::string name{};  ///< The contest's.
  std::string problem{};
  Words dtypes{};
  Words layouts{};
  std::vector<int> dimensions{};         ///< How many the first input may have.
  std::map<std::string, Words> attrs{};  ///< The values allowed; "none" leaves the attr unset.
  std::optional<Device> device{};        ///< Not the emulator.
  Words timed{};                         ///< Patterns of benchmarks' names, and case files.
  Words forbidden{};                     ///< Libraries.
};

/// One line: "float32; contiguous; dim=-1; on cpu". Not yet made printable.
std::string scope_text(const Scope& scope);

/// Inside a scope, which may be null, a solution that the user chose must take every case. Turns
/// its `unsupported` into a `violation`.
void forbid_declining(const Scope* scope, const Solution& solution,
                      std::optional<Failure>& failure);

/// Makes a placed solution of the user's own unusable if the scope names another device.
void require_device(const Scope* scope, Solution& solution);

}  // namespace kj

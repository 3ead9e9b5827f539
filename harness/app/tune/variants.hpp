// The variants of a solution: one for each combination of its parameters' values.
#pragma once

#include "app/judging/job.hpp"
#include "app/judging/progress.hpp"

namespace kj {

struct Parameter {
  std::string name;
  Words values;
};

/// From texts such as "TILE=8,16". `flags` are the user's own. Throws UsageError.
std::vector<Parameter> parse_parameters(const Words& texts, const Words& flags);

struct Variant {
  Solution solution;  ///< Named as in "mine[TILE=8,UNROLL=2]".
  Words defines{};    ///< "-DTILE=8", for each parameter.

  /// What --flags takes to give those.
  [[nodiscard]] std::string flags() const;
};

/// Built, or else unusable. The last parameter changes fastest. Throws UsageError for a parameter
/// that the solution does not have, and adds to `notes` for one that makes no difference.
std::vector<Variant> build_variants(const Job& job, const Problem& problem,
                                    const Solution& solution,
                                    const std::vector<Parameter>& parameters, Words& notes,
                                    Progress& progress);

}  // namespace kj

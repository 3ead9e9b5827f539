// A problem's cases under a scope. Most edge cases would be lost if those outside it were merely
// dropped, so they are moved into it where they can be.
#pragma once

#include <map>
#include <optional>

#include "kjudge/problem.hpp"
#include "model/types/scope.hpp"

namespace kj {

class ScopeFilter {
 public:
  /// A null scope admits everything. Throws UsageError for an attr that the problem does not have.
  ScopeFilter(const Scope* scope, const Problem& problem);

  /// The case, if it lies inside. A `dim` that is counted from the other end is restated.
  [[nodiscard]] std::optional<Case> inside(Case item) const;

  /// The case, or else the same with a dtype, layouts and attrs from the scope. It may then be
  /// invalid. `turn` picks among the values that the scope allows.
  [[nodiscard]] std::optional<Case> moved_inside(Case item, std::size_t turn) const;

 private:
  using Allowed = std::vector<std::optional<AttrValue>>;

  [[nodiscard]] bool has_layout(const TensorSpec& spec) const;
  [[nodiscard]] bool takes_attr(Case& item, const std::string& name) const;

  Scope scope_;
  const Problem& problem_;
  std::vector<DType> dtypes_;
  std::map<std::string, Allowed> attrs_;
};

}  // namespace kj

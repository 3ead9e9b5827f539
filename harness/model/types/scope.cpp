#include "model/types/scope.hpp"

#include <fmt/format.h>

namespace kj {

std::string scope_text(const Scope& scope) {
  Words parts;
  if (!scope.dtypes.empty()) parts.push_back(join(scope.dtypes, ", "));
  if (!scope.layouts.empty()) parts.push_back(join(scope.layouts, ", "));
  Words counts;
  for (const int count : scope.dimensions) counts.push_back(fmt::format("{}-d", count));
  if (!counts.empty()) parts.push_back(join(counts, ", "));
  for (const auto& [name, values] : scope.attrs) parts.push_back(name + "=" + join(values, ","));
  if (scope.device) parts.push_back("on " + to_string(*scope.device));
  if (!scope.timed.empty()) parts.push_back("timed on " + join(scope.timed, ", "));
  if (!scope.forbidden.empty()) parts.push_back("no calls of " + join(scope.forbidden, ", "));
  return parts.empty() ? "the whole problem" : join(parts, "; ");
}

void forbid_declining(const Scope* scope, const Solution& solution,
                      std::optional<Failure>& failure) {
  if (scope == nullptr || !failure || failure->verdict != Verdict::unsupported) return;
  if (solution.is_trusted && !solution.is_named) return;
  failure->verdict = Verdict::violation;
  failure->cause = "it declined a case that the scope requires: " + failure->cause;
}

void require_device(const Scope* scope, Solution& solution) {
  if (scope == nullptr || !scope->device || solution.is_trusted) return;
  if (solution.unusable && is_fault(solution.unusable->verdict)) return;
  const Device device = solution.device == Device::cuda_emulated ? Device::cuda : solution.device;
  if (device == scope->device) return;
  solution.unusable = Failure{.verdict = Verdict::violation,
                              .cause = fmt::format("it runs on {}, and the scope requires {}",
                                                   to_string(device), to_string(*scope->device)),
                              .at_load = true};
}

}  // namespace kj

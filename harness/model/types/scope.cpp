#include "model/types/scope.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/system/errors.hpp"
#include "model/formats/json_values.hpp"

namespace kj {

void tidy_scope(Scope& scope) {
  try {
    for (std::string& dtype : scope.dtypes) dtype = to_string(dtype_called(dtype));
  } catch (const InvalidCase& error) {
    throw UsageError(error.what());
  }
  for (std::string& layout : scope.layouts) {
    layout = lower_case(trim(layout));
    std::ranges::replace(layout, '-', '_');
    if (!contains(layout_names(), layout))
      throw UsageError(unknown_name("layout", layout, layout_names()));
  }
  if (!contains({"", "cpu", "cuda"}, scope.device))
    throw UsageError(unknown_name("device", scope.device, {"cpu", "cuda"}));
}

Words split_values(const std::string& text) {
  Words values(1);
  int depth = 0;
  for (const char c : text) {
    depth += c == '[' ? 1 : c == ']' ? -1 : 0;
    if (c == ',' && depth == 0) {
      values.emplace_back();
    } else if (c != ' ' || !values.back().empty()) {
      values.back() += c;
    }
  }
  return values;
}

bool names_case_file(const std::string& text) {
  return text.ends_with(".json") || text.ends_with(".jsonl");
}

std::string scope_text(const Scope& scope) {
  Words parts;
  if (!scope.dtypes.empty()) parts.push_back(join(scope.dtypes, ", "));
  if (!scope.layouts.empty()) parts.push_back(join(scope.layouts, ", "));
  Words counts;
  for (const int count : scope.dimensions) counts.push_back(fmt::format("{}-d", count));
  if (!counts.empty()) parts.push_back(join(counts, ", "));
  for (const auto& [name, values] : scope.attrs) parts.push_back(name + "=" + join(values, ","));
  if (!scope.device.empty()) parts.push_back("on " + scope.device);
  if (!scope.timed.empty()) parts.push_back("timed on " + join(scope.timed, ", "));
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
  if (scope == nullptr || scope->device.empty() || solution.is_trusted) return;
  if (solution.unusable && is_fault(solution.unusable->verdict)) return;
  const std::string device = solution.device == "cpu" ? "cpu" : "cuda";
  if (device == scope->device) return;
  solution.unusable = Failure{
      .verdict = Verdict::violation,
      .cause = fmt::format("it runs on {}, and the scope requires {}", device, scope->device),
      .at_load = true};
}

}  // namespace kj

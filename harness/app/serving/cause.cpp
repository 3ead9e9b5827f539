#include "app/serving/cause.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "model/reports/conclusion.hpp"
#include "model/tensors/elements.hpp"
#include "model/types/suite.hpp"
#include "report/views/summary.hpp"

namespace kj {
namespace {

constexpr std::size_t most_shown_inputs = 12;
constexpr std::int64_t most_shown_values = 16;

// "float32 [2, 3], strides [1, 2]"
std::string input_text(const Input& input) {
  const TensorSpec& spec = input.spec;
  std::string text = fmt::format("{} {}", to_string(spec.dtype), to_string(spec.shape));
  if (spec.strides != contiguous(spec.dtype, spec.shape).strides)
    text += ", strides " + to_string(spec.strides);
  if (spec.offset != 0) text += fmt::format(", offset {}", spec.offset);
  // A case is checked with several fills, and a cause names the one that failed.
  if (!input.is_given() || spec.count() > most_shown_values) return text;
  Words values;
  for (std::int64_t i = 0; i < spec.count(); ++i)
    values.push_back(
        element_text(spec.dtype, input.values->data() + i * element_bytes(spec.dtype)));
  return fmt::format("{}, values [{}]", text, join(values, ", "));
}

std::string case_lines(const Case& item, bool has_own_attrs) {
  std::string text;
  for (std::size_t i = 0; i < std::min(item.inputs.size(), most_shown_inputs); ++i)
    text += fmt::format("{:<9} {}\n", fmt::format("input {}", i), input_text(item.inputs[i]));
  Words attrs;
  for (const auto& [name, value] : item.attrs)
    attrs.push_back(name + "=" +
                    std::visit([](const auto& held) { return fmt::format("{}", held); }, value));
  if (has_own_attrs && !attrs.empty())
    text += fmt::format("{:<9} {}\n", "attrs", join(attrs, ", "));
  return printable(text, true);
}

std::string fault_text(Result result, const Report& report, std::span<const ProblemPlan> plans) {
  std::string text = to_string(result.verdict());
  if (!result.failure->at_load) {
    text += fmt::format(" on case {} ({} of {} failed)", printable(result.case_name),
                        std::ranges::count_if(report.results, is_fault, &Result::verdict),
                        counted(std::ssize(report.results), "case"));
  }
  text += "\n";
  for (const ProblemPlan& plan : plans) {
    const auto task = std::ranges::find(plan.tasks, result.case_hash, &Task::hash);
    if (task != plan.tasks.end() && !result.failure->at_load)
      text += case_lines(task->item, as_suite(*task->problem) == nullptr);
  }
  result.repeat = result.shrunk_repeat = "";
  return text + failure_details(result, false);
}

}  // namespace

Cause first_cause(const Report& report, std::span<const ProblemPlan> plans) {
  if (const auto faults = faults_by_solution(group_of(report.results)); !faults.empty()) {
    const Result& first = *faults[0][0];
    return {first.verdict(), first.case_name, std::string(trim(fault_text(first, report, plans)))};
  }
  Conclusion conclusion = conclusion_of(report);
  conclusion.marks.clear();  // They fail nothing.
  Cause cause{.text = printable(join(conclusion.caveats(), "\n"), true)};
  const auto gap = std::ranges::find_if(
      report.results, [](const Result& result) { return result.failure.has_value(); });
  if (gap != report.results.end())
    std::tie(cause.verdict, cause.case_name) = std::pair(gap->verdict(), gap->case_name);
  return cause;
}

}  // namespace kj

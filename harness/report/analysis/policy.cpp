#include "report/analysis/policy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <ranges>

#include "base/system/encoding.hpp"
#include "base/system/errors.hpp"
#include "base/system/text.hpp"

namespace kj {
namespace {

double parse_percentage(std::string_view text, const std::string& where) {
  double percent = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), percent);
  const std::string_view unit = trim(text.substr(end - text.data()));
  if (error != std::errc() || !(percent >= 0 && percent <= 1e6) || !(unit.empty() || unit == "%"))
    throw UsageError(fmt::format("{}: '{}' is not a percentage such as 5%", where, text));
  if (unit.empty() && percent > 0 && percent < 1) {
    throw UsageError(fmt::format("{}: '{}' could mean {:g}% or {:g}% (write one of those)", where,
                                 text, percent, 100 * percent));
  }
  return percent / 100;
}

bool rule_covers(const GatePolicy::Rule& rule, const std::string& problem,
                 const std::string& case_name) {
  return rule.cases.matches(case_name) || rule.cases.matches(problem + "/" + case_name);
}

}  // namespace

void GatePolicy::add_threshold(const std::string& text, const std::string& where) {
  const std::size_t sign = text.rfind('=');
  if (sign == std::string::npos) {
    threshold = parse_percentage(trim(text), where);
    return;
  }
  const std::string_view whole = text;
  const std::string cases(trim(whole.substr(0, sign)));
  if (cases.empty()) throw UsageError(fmt::format("{}: '{}' names no case", where, text));
  rules.push_back(
      {Pattern(cases, where + ":"), parse_percentage(trim(whole.substr(sign + 1)), where)});
}

void GatePolicy::read_thresholds(const std::string& file) {
  const std::string text = read_text_file(file, 1 << 20);
  int number = 0;
  for (const std::string& whole_line : split(text, '\n')) {
    ++number;
    // A case's name may hold a #, but not after a space.
    const std::string padded = " " + whole_line;
    const std::string line(
        trim(std::string_view(padded).substr(0, std::min(padded.find(" #"), padded.find("\t#")))));
    if (!line.empty()) add_threshold(line, fmt::format("{}:{}", file, number));
  }
}

double GatePolicy::threshold_for(const std::string& problem, const std::string& case_name) const {
  for (const Rule& rule : std::views::reverse(rules)) {
    if (rule_covers(rule, problem, case_name)) return rule.threshold;
  }
  return threshold;
}

std::vector<std::string> GatePolicy::idle_rules(const std::vector<Comparison>& cases) const {
  Words notes;
  for (const Rule& rule : rules) {
    const auto is_covered = [&](const Comparison& comparison) {
      return rule_covers(rule, comparison.problem, comparison.case_name);
    };
    if (std::ranges::none_of(cases, is_covered))
      notes.push_back(fmt::format("the threshold for '{}' matches no case", rule.cases.text()));
  }
  return notes;
}

}  // namespace kj

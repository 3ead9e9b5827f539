// What the user decides about a gate.
#pragma once

#include <string>
#include <vector>

#include "base/system/pattern.hpp"
#include "model/reports/comparisons.hpp"

namespace kj {

struct GatePolicy {
  struct Rule {
    Pattern cases;
    double threshold;
  };

  double threshold = default_threshold;
  std::vector<Rule> rules{};
  bool unsure_fails = false;

  /// Takes "5%", or "REGEX=20%" for some cases. Throws UsageError, which starts with `where`.
  void add_threshold(const std::string& text, const std::string& where);
  /// The same, one to a line, with comments after #.
  void read_thresholds(const std::string& file);

  /// That of the last rule which matches CASE or PROBLEM/CASE.
  [[nodiscard]] double threshold_for(const std::string& problem,
                                     const std::string& case_name) const;
  /// A note for each rule that matches none of `cases`.
  [[nodiscard]] std::vector<std::string> idle_rules(const std::vector<Comparison>& cases) const;
};

}  // namespace kj

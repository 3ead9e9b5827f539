// A leaderboard, as a report holds it. docs/contests.md has the rules.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/statistics/estimate.hpp"
#include "base/system/text.hpp"
#include "model/types/kinds.hpp"

namespace kj {

struct Standing {
  std::string name{};
  std::string path{};
  int place = 0;         ///< 0 if it is unranked.
  std::string reason{};  ///< Why it is.
  int passed = 0;
  int required = 0;
  // For a ranked entry. The first three are geometric means over the timed cases.
  Estimate speedup{};  ///< Over the baseline.
  double seconds = 0;
  double roofline = 0;
  std::int64_t memory_bytes = 0;  ///< The most in any case, as is the next.
  double prepare_s = 0;
  bool is_finalist = false;
};

/// The share of all entries that are correct and more than `p` times as fast as the baseline.
struct FastShare {
  double p = 0;
  double share = 0;
};

struct Leaderboard {
  std::string problem{};
  std::string baseline{baseline_name};
  Words cases{};                      ///< The timed ones.
  std::vector<Standing> standings{};  ///< The best first, the unranked last.
  std::vector<FastShare> fast_p{};
  Words notes{};
};

}  // namespace kj

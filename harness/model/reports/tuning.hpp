// What `tune` found, as a report holds it. docs/tuning.md has the rules.
#pragma once

#include <optional>

#include "base/statistics/estimate.hpp"
#include "base/system/enum_names.hpp"

namespace kj {

enum class VariantOutcome : std::uint8_t {
  best,
  tied,  ///< It cannot be told from the best.
  worse,
  dropped,   ///< By the screening, so it has no time on some case.
  unranked,  ///< It is not wrong, but did not run every case that others did.
  failed
};
constexpr auto names_of(VariantOutcome) {
  return std::array{"best", "tied", "worse", "dropped", "unranked", "failed"};
}

struct TunedVariant {
  std::string name{};   ///< Its results' `solution`.
  std::string flags{};  ///< What --flags takes to build it.
  VariantOutcome outcome = VariantOutcome::unranked;
  std::optional<Estimate> ratio{};  ///< Its cost over the best's, as a geometric mean.
  std::string reason{};             ///< Why it has none.
};

struct TunedCase {
  std::string name{};
  std::string best{};  ///< A variant's name, as are the next.
  Words tied{};
};

enum class TuningMethod : std::uint8_t { time, counters };
constexpr auto names_of(TuningMethod) { return std::array{"time", "counters"}; }

struct Tuning {
  std::string problem{};
  std::string solution{};
  TuningMethod method = TuningMethod::time;
  std::string flags{};                   ///< The best variant's. Empty if there is none.
  std::string command{};                 ///< That judges it.
  std::vector<TunedVariant> variants{};  ///< The best first.
  std::vector<TunedCase> cases{};
  Words notes{};
};

}  // namespace kj

// `ab`: two versions checked on the same cases, then timed in the same rounds until it is clear.
// Emulated CUDA is compared by its counters instead.
#pragma once

#include <cstdint>
#include <optional>

#include "app/ab/trees.hpp"
#include "app/judging/job.hpp"
#include "app/judging/progress.hpp"
#include "model/reports/report.hpp"
#include "report/analysis/policy.hpp"

namespace kj {

/// For each pair of solutions that is timed, unless the caller gives a budget.
inline constexpr double default_pair_budget_s = 50;

struct AbPlan {
  enum class Kind : std::uint8_t {
    pair,      ///< OLD and NEW.
    newcomer,  ///< A solution that only NEW has, which is only checked.
    recheck    ///< Likewise NEW's version alone, on a problem that NEW has changed.
  };

  Kind kind;
  ProblemPlan plan;
};

/// OLD and NEW, under different names.
AbPlan pair_of(ProblemPlan cases, Solution old_version, Solution new_version);

/// Adds to `report` and `comparisons`, which are valid even if this throws. Only timing spends
/// `budget_s`. `commits` is null where two files are compared.
void run_ab(const Job& job, std::vector<AbPlan>& ab_plans, const Commits* commits,
            const GatePolicy& policy, std::optional<double> budget_s, Report& report,
            Comparisons& comparisons, Progress& progress);

}  // namespace kj

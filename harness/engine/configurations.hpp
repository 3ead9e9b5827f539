// The rank and thread counts that a problem is judged under, and their ceilings.
#pragma once

#include <vector>

#include "app/judging/job.hpp"
#include "engine/backends/ranks/cpu_assignment.hpp"
#include "model/reports/report.hpp"

namespace kj::ranks {

/// Some of a problem's cases, under one Settings.
struct Configuration {
  Settings settings;
  ProblemPlan plan;
};

/// Without --ranks: one for each GPU that a built solution can use, or else 2; but 1 without MPI.
int default_ranks(const Job& job, const Solution& solution);

/// One for each rank count and thread count. A case with its own "ranks" runs on that count alone,
/// and a problem that is not distributed runs in one process on this machine.
std::vector<Configuration> configurations_of(const Job& job, const ProblemPlan& plan);

/// On one machine, `hosts` narrowed to the CPUs that the user has allowed.
std::vector<RankHost> usable_hosts(std::vector<RankHost> hosts, const Settings& settings);

/// As ceilings_for, over the CPUs of all the ranks.
Ceilings ceilings_of_ranks(std::int64_t case_bytes, const Settings& settings,
                           std::vector<Ceilings>& known);

/// Says of a timed result whose clock it was, and whether its ranks had to share CPUs.
void annotate_time(Result& result);

}  // namespace kj::ranks

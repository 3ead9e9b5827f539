// `rank`: checks every entry, times those that pass in groups, and times the leaders again
// together.
#pragma once

#include "app/contest/entries.hpp"
#include "app/contest/result_cache.hpp"
#include "app/judging/job.hpp"
#include "app/judging/progress.hpp"

namespace kj {

struct Contest {
  Job job;
  ProblemPlan plan;  ///< Without solutions.
  Solution baseline{};
  int jobs = 1;
  double budget_s = 0;  ///< For an entry's build and checks, and again for each timing of it.
  std::size_t group_size = 0;
  std::size_t leaders = 0;
};

/// All that decides the results, but for the entries themselves and a seed that was drawn.
std::string conditions_of(const Contest& contest, const Report& provenance);

/// `wanted`, or else the first shipped solution that passes every timed case. Throws if none does.
Solution choose_baseline(const Contest& contest, const std::optional<std::string>& wanted);

/// Gives each entry its `checks`, from the result cache or else from a process of its own.
void qualify(const Contest& contest, std::vector<Entry>& entries, const ResultCache& cache,
             Progress& progress);

/// Gives each qualified entry a `group_timing` or a `final_timing`, or else a failure among its
/// `checks`.
void time_entries(const Contest& contest, std::vector<Entry>& entries, const ResultCache& cache,
                  Report& report, Progress& progress);

}  // namespace kj

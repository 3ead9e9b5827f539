// Turns what became of a solution on a case into a Result.
#pragma once

#include "app/judging/job.hpp"

namespace kj {

Result blank_result(const Task& task, const Solution& solution, const Settings& settings);

/// Its verdict, error and usage, and for a fault the command that repeats it.
void record_outcome(Result& result, const Outcome& outcome, const Job& job, const Task& task,
                    const Solution& solution, const Settings& settings, bool was_timed);

void add_time(Result& result, const Task& task, const Solution& solution, const Timed& timed,
              const std::optional<Floor>& floor);

/// Over `baseline`, which was timed in the same rounds.
void add_speedup(Result& result, const Solution& baseline, const Timed& timed_baseline);

struct Measured {
  std::vector<Timed> timed;
  std::optional<Floor> floor{};
  std::string why_no_floor{};
};

/// Times solutions of one device on a case, with its floor measured in the same rounds. `known` are
/// the ceilings measured so far, and `allowances_s` is as in Prospect.
Measured measure_with_floor(const Task& task, const std::vector<const Solution*>& solutions,
                            const Job& job, WorkerPool& pool, std::vector<Ceilings>& known,
                            const std::function<void(int)>& on_round,
                            std::vector<double> allowances_s = {});

/// Shrinks the failure in `result`, and notes there where the small case is.
void add_shrunk_case(Result& result, const Job& job, const Task& task, const Solution& solution,
                     const Solution* baseline, Settings settings);

}  // namespace kj

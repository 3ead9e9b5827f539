// Everything that the command line decides about a run.
#pragma once

#include <vector>

#include "catalog/selection/plan.hpp"
#include "catalog/toolchain/build.hpp"
#include "engine/results.hpp"
#include "model/types/settings.hpp"

namespace kj {

/// From --workers, --rounds and --sample. See Sampling and Stopping.
struct Schedule {
  int workers = 4;
  int rounds = 4;
  std::optional<double> sample_s{};
};

/// How a user's problem is tested before its solutions are.
enum class SelfTest : std::uint8_t {
  whole,
  problem_only,  ///< A baseline with a file of its own is left out, as it may be what is gated.
  none
};

/// The Task::work() that a case is scaled down to for counting, unless --max-work says otherwise.
inline constexpr double default_counted_work = 1 << 20;

/// When cases are scaled down for the emulator's counters.
enum class Counting : std::uint8_t {
  as_given,     ///< Never.
  if_emulated,  ///< Where all of a plan's solutions turn out to be emulated.
  asked         ///< By --counters, which has scaled them already.
};

struct Job {
  Selection selection;
  BuildOptions build;
  Settings settings;  ///< Its `threads` takes each of `thread_counts` in turn.
  std::vector<int> thread_counts;
  bool has_thread_counts = false;  ///< Else ranks share out the default.
  std::vector<int> rank_counts;    ///< Empty for the default.
  Schedule schedule;
  bool reuses_workers = false;  ///< See WorkerPool.
  bool timed = false;
  bool time_partial = false;  ///< Time a solution that failed some cases on those that it passed.
  bool adds_baseline = true;
  SelfTest self_test = SelfTest::whole;
  bool stop_at_first_failure = false;
  Counting counting = Counting::as_given;
  double counted_work = default_counted_work;
  std::string shrink_folder;  ///< Empty to shrink nothing.
  /// The options that were given and that a command must have to repeat one result.
  Words lasting_options;
};

/// The command that repeats one solution on one case.
std::string repeat_command(const Job& job, const ResultSubject& subject, bool timed);

}  // namespace kj

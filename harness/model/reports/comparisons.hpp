// What `ab` and `compare` find, and what fails the gate. docs/regressions.md has the rules.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/statistics/estimate.hpp"
#include "model/types/failure.hpp"
#include "model/types/kinds.hpp"

namespace kj {

inline constexpr double default_threshold = 0.03;
/// Between separate runs an interval is rarely within the threshold, so `compare` allows this much
/// more.
inline constexpr double widest_same = 0.25;
/// The `case_name` of what is said of a whole solution or problem.
inline constexpr const char* all_cases = "all cases";

/// From the worst news to the least.
enum class Change : std::uint8_t {
  newly_failing,  ///< A pass has become any other verdict.
  removed,        ///< Only OLD has it.
  slower,
  worse,  ///< By the emulator's counters, as is `better`.
  unsure,
  still_failing,  ///< Neither passes.
  faster,
  better,
  fixed,  ///< Only NEW passes.
  added,  ///< Only NEW has it.
  same
};

constexpr auto names_of(Change) {
  return std::array{"newly_failing", "removed", "slower", "worse", "unsure", "still_failing",
                    "faster",        "better",  "fixed",  "added", "same"};
}

/// One of the emulator's counters, or a kernel's registers, local memory or spills.
struct CounterChange {
  std::string name{};
  std::int64_t old_count = 0;
  std::int64_t new_count = 0;
  std::string place{};  ///< The line or the kernel, on the side where the count is higher.
};

/// One solution on one case and configuration. A case that is not timed gets one only if the two
/// verdicts differ, or NEW is at fault.
struct Comparison {
  std::string problem{};
  std::string case_name{};
  std::string old_solution{};  ///< As the results name it. Empty if that side has none.
  std::string new_solution{};
  Device device = Device::cpu;
  int threads = 1;
  int ranks = 1;

  Change outcome = Change::unsure;
  std::optional<Verdict> old_verdict{};  ///< Nothing if that side has no such result.
  std::optional<Verdict> new_verdict{};
  std::optional<Estimate> ratio{};  ///< NEW's time over OLD's, so above 1 is slower.
  double old_s = 0;                 ///< 0 if it was not timed.
  double new_s = 0;
  double threshold = default_threshold;   ///< A share of OLD's time.
  int workers = 0;                        ///< The independent measurements behind the ratio.
  bool can_fail_run = true;               ///< False for a peer that --solution did not name.
  std::string note{};                     ///< Why it is unsure, or why NEW does not pass.
  bool is_counted = false;                ///< The outcome is from counters, and not from times.
  std::vector<CounterChange> counters{};  ///< Those that changed enough to count.
};

struct Comparisons {
  bool is_paired = false;         ///< From `ab`, and not from `compare`.
  std::string old_label = "old";  ///< A solution, a commit or a file.
  std::string new_label = "new";
  double threshold = default_threshold;  ///< For the cases without one of their own.
  double confidence = 0.99;              ///< That all the intervals hold at once.
  bool unsure_fails = false;
  std::vector<Comparison> cases{};
  std::vector<std::string> notes{};  ///< About the whole, such as a difference in machine.
};

/// True if it is slower or worse, if a pass is lost, if NEW is at fault where OLD was not, or if it
/// is unsure and `unsure_fails`. `ab` fails any fault of NEW's.
bool fails_gate(const Comparison& comparison, const Comparisons& all);

/// The ratio that an `unsure` case must rule out to pass.
inline double tolerated_ratio(double threshold) { return 1 + 3 * threshold; }

/// True if it is `unsure` and does not.
bool is_undecided(const Comparison& comparison, const Comparisons& all);

}  // namespace kj

#include "report/analysis/counter_changes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "report/analysis/changes.hpp"

namespace kj {
namespace {

// No change of this much or less counts, whatever the threshold.
constexpr std::int64_t slack_events = 32;
constexpr std::int64_t slack_launches = 2;
constexpr int slack_spill_bytes = 16;
constexpr int slack_local_bytes = 64;
// With no more than this for each thread, registers do not limit the warps on a multiprocessor.
constexpr int free_registers = 32;
constexpr double least_register_share = 0.25;

using CounterChanges = std::vector<CounterChange>;

bool has_risen(const CounterChange& change) { return change.new_count > change.old_count; }
bool has_fallen(const CounterChange& change) { return change.new_count < change.old_count; }

// Lines move in an edit, so one whose count the other side has too is taken to be unchanged.
std::string changed_line(const Counters& higher, const Counters& lower,
                         std::int64_t Counts::* member) {
  std::multiset<std::int64_t> unchanged;
  for (const LineCounts& line : lower.worst_lines) unchanged.insert(line.counts.*member);
  const LineCounts* worst = nullptr;
  for (const LineCounts& line : higher.worst_lines) {
    const std::int64_t count = line.counts.*member;
    if (count == 0 || !unchanged.extract(count).empty()) continue;
    if (worst == nullptr || count > worst->counts.*member) worst = &line;
  }
  return worst == nullptr ? "" : place_of(*worst);
}

// The changes between two sides that are large enough to count.
class MaterialChanges {
 public:
  MaterialChanges(const Counters& was, const Counters& is, double threshold)
      : was_(was), is_(is), threshold_(threshold) {}

  /// What costs a GPU memory traffic, or serialises it.
  [[nodiscard]] CounterChanges major() const {
    CounterChanges changes = traffic();
    add(changes, &Counts::shared_bank_conflicts, slack_of_events());
    add(changes, &Counts::atomics, slack_of_events());
    add(changes, &Counts::launches, std::max(slack_launches, share_of(was_.total.launches)));
    return changes;
  }

  /// What is commonly spent to lower those.
  [[nodiscard]] CounterChanges minor() const {
    CounterChanges changes;
    for (const auto member :
         {&Counts::global_load_requests, &Counts::global_store_requests, &Counts::shared_requests,
          &Counts::barriers, &Counts::divergent_branches})
      add(changes, member, slack_of_events());
    return changes;
  }

 private:
  [[nodiscard]] std::int64_t share_of(std::int64_t count) const {
    return static_cast<std::int64_t>(
        std::min(threshold_ * static_cast<double>(count), static_cast<double>(most_count)));
  }

  // A share of all of the old side's memory operations, as its own count may well be 0.
  [[nodiscard]] std::int64_t slack_of_events() const {
    const Counts& old = was_.total;
    return std::max(slack_events, share_of(global_sectors(old) + old.shared_requests +
                                           old.shared_bank_conflicts + old.atomics));
  }

  // Loads, stores and copies are weighed as one sum. Given are those that moved it.
  [[nodiscard]] CounterChanges traffic() const {
    const std::int64_t before = global_sectors(was_.total);
    const std::int64_t rise = global_sectors(is_.total) - before;
    CounterChanges changes;
    if (std::abs(rise) <= std::max(slack_events, share_of(before))) return changes;
    add(changes, &Counts::global_load_sectors, std::abs(rise) / 8);
    add(changes, &Counts::global_store_sectors, std::abs(rise) / 8);
    add(changes, &Counts::copied_bytes, std::abs(rise) / 8 * (sector_bytes / 2));
    std::erase_if(changes, rise > 0 ? has_fallen : has_risen);
    return changes;
  }

  void add(CounterChanges& changes, std::int64_t Counts::* member, std::int64_t slack) const {
    const std::int64_t before = was_.total.*member, after = is_.total.*member;
    if (std::abs(after - before) <= slack) return;
    changes.push_back(
        {std::ranges::find(all_counters, member, &Counter::member)->name, before, after,
         after > before ? changed_line(is_, was_, member) : changed_line(was_, is_, member)});
  }

  const Counters& was_;
  const Counters& is_;
  double threshold_;
};

// "global_load_sectors rose from 128 to 1024 at mine.cu:12, and ..."
std::string changes_text(const CounterChanges& changes) {
  Words parts;
  for (const CounterChange& change : changes) {
    parts.push_back(fmt::format(
        "{} {} from {} to {}{}", change.name, has_risen(change) ? "rose" : "fell", change.old_count,
        change.new_count, has_risen(change) && !change.place.empty() ? " at " + change.place : ""));
  }
  return join(parts, ", and ");
}

bool is_idle(const Counts& counts) {
  return counts.launches == 0 && counts.copied_bytes == 0 && counts.library_calls == 0;
}

bool moves_too_little(const Counters& counters) {
  return 2 * global_sectors(counters.total) < counters.least.loads + counters.least.stores;
}

// Why the counts do not cover the same work. Empty if they do.
std::string uncounted_work(const Counters& was, const Counters& is) {
  if (was.total.library_calls != is.total.library_calls)
    return fmt::format("library calls went from {} to {}, and their work is not counted",
                       was.total.library_calls, is.total.library_calls);
  if (is.least.stores > 0 && is_idle(was.total) && is_idle(is.total))
    return "neither side launched a kernel of its own, so nothing was counted";
  if (moves_too_little(was) != moves_too_little(is))
    return fmt::format("the {} side moves under half the least, so some of its work is not counted",
                       moves_too_little(is) ? "new" : "old");
  return "";
}

// The kernel that rose most, of those that rose by more than `slack` of their old value. A kernel
// with a new name is held against the highest of the old ones.
template <class Slack>
void add_kernel_change(CounterChanges& changes, const char* name, int KernelInfo::* member,
                       const std::vector<KernelInfo>& old_kernels,
                       const std::vector<KernelInfo>& new_kernels, const Slack& slack) {
  const int highest = std::ranges::max(old_kernels, {}, member).*member;
  std::optional<CounterChange> worst;
  for (const KernelInfo& kernel : new_kernels) {
    const auto same = std::ranges::find_if(old_kernels, [&](const KernelInfo& old) {
      return old.name == kernel.name && old.architecture == kernel.architecture;
    });
    const int before = same == old_kernels.end() ? highest : (*same).*member;
    const int rise = kernel.*member - before;
    if (rise > slack(before) && (!worst || rise > worst->new_count - worst->old_count))
      worst = {name, before, kernel.*member, kernel.name};
  }
  if (worst) changes.push_back(*worst);
}

}  // namespace

Comparison compare_counters(const Result& old_result, const Result& new_result, double threshold) {
  Comparison comparison = blank_comparison(&old_result, &new_result);
  comparison.threshold = threshold;
  comparison.is_counted = true;
  if (!old_result.counters || !new_result.counters) {
    comparison.note = old_result.counters   ? "only the old side was counted"
                      : new_result.counters ? "only the new side was counted"
                                            : "nothing is counted under --sanitize";
    return comparison;
  }
  if (old_result.case_hash != new_result.case_hash) {
    comparison.note = "the case itself has changed";
    return comparison;
  }
  const Counters& was = *old_result.counters;
  const Counters& is = *new_result.counters;
  const MaterialChanges material(was, is, threshold);
  comparison.counters = material.major();
  CounterChanges deciding = comparison.counters.empty() ? material.minor() : comparison.counters;
  append(comparison.counters, material.minor());
  comparison.note = uncounted_work(was, is);
  if (!comparison.note.empty()) return comparison;

  std::ranges::stable_partition(deciding, has_risen);
  const bool some_rose = std::ranges::any_of(deciding, has_risen);
  const bool some_fell = std::ranges::any_of(deciding, has_fallen);
  if (some_rose && some_fell) {
    comparison.note = "the counters disagree: " + changes_text(deciding);
    return comparison;
  }
  comparison.outcome = some_rose ? Change::worse : some_fell ? Change::better : Change::same;
  comparison.note = changes_text(deciding);
  if (deciding.empty() && is.total.library_calls > 0)
    comparison.note = "the work inside its library calls is not counted";
  return comparison;
}

void compare_kernels(const std::vector<KernelInfo>& old_kernels,
                     const std::vector<KernelInfo>& new_kernels, std::span<const Comparison> cases,
                     const GatePolicy& policy, Comparisons& all) {
  if (old_kernels.empty() || new_kernels.empty()) {
    all.notes.push_back(fmt::format(
        "the registers and spills of {} on {} were not compared, as nvcc built no kernel of {}",
        cases[0].new_solution, cases[0].problem,
        !old_kernels.empty()   ? "the new side"
        : !new_kernels.empty() ? "the old side"
                               : "either side"));
    return;
  }
  const double threshold = policy.threshold_for(cases[0].problem, all_cases);
  CounterChanges rises;
  const auto add = [&](const char* name, int KernelInfo::* member, const auto& slack) {
    add_kernel_change(rises, name, member, old_kernels, new_kernels, slack);
  };
  // Where there was none, the threshold is a share of the slack, so that one can accept any rise.
  const auto beyond = [&](int slack) {
    return [=](int before) { return std::max<double>(slack, threshold * std::max(before, slack)); };
  };
  add("spill_bytes", &KernelInfo::spill_bytes, beyond(slack_spill_bytes));
  const bool spills = !rises.empty();
  if (!spills) add("local_bytes", &KernelInfo::local_bytes, beyond(slack_local_bytes));
  add("registers", &KernelInfo::registers, [&](int before) {
    return std::max(before, free_registers) * (1 + std::max(threshold, least_register_share)) -
           before;
  });
  if (rises.empty()) return;

  Comparison comparison = cases[0];
  comparison.case_name = all_cases;
  comparison.threshold = threshold;
  comparison.counters = rises;
  comparison.note = changes_text(rises);
  const bool has_gain = std::ranges::any_of(cases, [](const Comparison& one) {
    return one.outcome != Change::worse && std::ranges::any_of(one.counters, has_fallen);
  });
  if (spills) {
    comparison.outcome = has_gain ? Change::unsure : Change::worse;
    if (has_gain) comparison.note.insert(0, "the counters disagree: some fell, but ");
  } else {
    comparison.outcome = has_gain ? Change::same : Change::unsure;
    comparison.note.insert(0, has_gain ? "taken as the price of the counters that fell: "
                                       : "only a GPU can tell if it pays that ");
  }
  all.cases.push_back(comparison);
}

}  // namespace kj

// How the gate weighs counters, registers and spills, and the least traffic that they stand beside.
#include "report/analysis/counter_changes.hpp"

#include <gtest/gtest.h>

#include "model/tensors/sectors.hpp"
#include "support/kjudge.hpp"

namespace kj::test {
namespace {

const Counts streaming{.global_load_requests = 2500,
                       .global_load_sectors = 10'000,
                       .global_store_requests = 2500,
                       .global_store_sectors = 10'000,
                       .launches = 1};

Result result_of_lines(const std::vector<LineCounts>& lines) {
  return {.counters = sum_up(lines, {10'000, 10'000})};
}

Comparison after_edit(const std::function<void(Counts&)>& edit) {
  Counts edited = streaming;
  edit(edited);
  return compare_counters(result_of_lines({{"a.cu", 1, streaming}}),
                          result_of_lines({{"a.cu", 1, edited}}), default_threshold);
}

Change outcome_of_adding(std::int64_t Counts::* member, std::int64_t more) {
  return after_edit([&](Counts& counts) { counts.*member += more; }).outcome;
}

TEST(CounterChanges, OnlyAMaterialRiseIsWorse) {
  for (const auto member :
       {&Counts::global_load_sectors, &Counts::global_store_sectors, &Counts::shared_bank_conflicts,
        &Counts::atomics, &Counts::barriers, &Counts::divergent_branches}) {
    EXPECT_EQ(outcome_of_adding(member, 600), Change::same);
    EXPECT_EQ(outcome_of_adding(member, 601), Change::worse);
  }
  EXPECT_EQ(outcome_of_adding(&Counts::launches, 2), Change::same);
  EXPECT_EQ(outcome_of_adding(&Counts::launches, 3), Change::worse);
  EXPECT_EQ(outcome_of_adding(&Counts::copied_bytes, 320'000), Change::worse);
  const Result tiny = result_of_lines({{"a.cu", 1, {.launches = 1}}});
  const Result conflicted =
      result_of_lines({{"a.cu", 1, {.shared_bank_conflicts = 3, .launches = 1}}});
  EXPECT_EQ(compare_counters(tiny, conflicted, 0).outcome, Change::same);
}

TEST(CounterChanges, TrafficIsOneSumWhereverItGoes) {
  EXPECT_EQ(after_edit([](Counts& counts) {
              counts.global_load_sectors += 5000;
              counts.global_store_sectors -= 5000;
            }).outcome,
            Change::same);
  EXPECT_EQ(after_edit([](Counts& counts) { counts = {.copied_bytes = 320'000}; }).outcome,
            Change::better);
}

TEST(CounterChanges, WorkThatIsNotCountedMakesItUnsure) {
  EXPECT_EQ(outcome_of_adding(&Counts::library_calls, 1), Change::unsure);
  const Comparison hidden = after_edit([](Counts& counts) { counts = {}; });
  EXPECT_EQ(hidden.outcome, Change::unsure);
  EXPECT_CONTAINS(hidden.note, "the new side moves under half the least");
  EXPECT_EQ(compare_counters(result_of_lines({}), result_of_lines({}), 0).outcome, Change::unsure);
  EXPECT_EQ(compare_counters({}, result_of_lines({}), 0).outcome, Change::unsure);
}

TEST(CounterChanges, TheLineNamedIsTheOneThatChangedThoughAllHaveMoved) {
  const Comparison comparison = compare_counters(
      result_of_lines({{"a.cu", 5, streaming}, {"a.cu", 6, {.global_load_sectors = 500}}}),
      result_of_lines({{"a.cu", 8, streaming}, {"a.cu", 9, {.global_load_sectors = 4000}}}),
      default_threshold);
  EXPECT_EQ(comparison.note, "global_load_sectors rose from 10500 to 14000 at a.cu:9");
}

std::optional<Change> outcome_of_kernel(const KernelInfo& is, const Comparison& on_case) {
  Comparisons all;
  compare_kernels({{"small", "sm_80", 20}, {"large", "sm_80", 64}}, {is}, std::array{on_case}, {},
                  all);
  return all.cases.empty() ? std::nullopt : std::optional(all.cases[0].outcome);
}

TEST(CounterChanges, SpillsFailAndRegistersAloneAreUnsure) {
  const Comparison same = after_edit([](Counts&) {});
  const Comparison gain = after_edit([](Counts& counts) { counts.global_load_requests /= 4; });
  EXPECT_EQ(outcome_of_kernel({"small", "sm_80", 40}, same), std::nullopt);
  EXPECT_EQ(outcome_of_kernel({"renamed", "sm_80", 65}, same), std::nullopt);
  EXPECT_EQ(outcome_of_kernel({"small", "sm_80", 64}, same), Change::unsure);
  EXPECT_EQ(outcome_of_kernel({"small", "sm_80", 64}, gain), Change::same);
  EXPECT_EQ(outcome_of_kernel({"small", "sm_80", 20, 0, 256}, same), Change::unsure);
  EXPECT_EQ(outcome_of_kernel({"large", "sm_80", 64, 0, 8, 8}, same), std::nullopt);
  EXPECT_EQ(outcome_of_kernel({"large", "sm_80", 64, 0, 96, 96}, same), Change::worse);
  EXPECT_EQ(outcome_of_kernel({"large", "sm_80", 64, 0, 96, 96}, gain), Change::unsure);
}

TEST(LeastSectors, FollowTheLayout) {
  const auto sectors = [](Shape shape, Shape strides, std::int64_t offset = 0) {
    return distinct_sectors({DType::float32, std::move(shape), std::move(strides), offset});
  };
  EXPECT_EQ(sectors({4, 16}, {16, 1}), 8);
  EXPECT_EQ(sectors({4, 16}, {1, 4}), 8);
  EXPECT_EQ(sectors({4, 16}, {16, 1}, 1), 9);
  EXPECT_EQ(sectors({4, 16}, {0, 1}), 2);
  EXPECT_EQ(sectors({16}, {2}), 4);
  EXPECT_EQ(sectors({16}, {100}), 16);
  EXPECT_EQ(sectors({2, 8}, {20, 1}), 3);
  EXPECT_EQ(sectors({}, {}), 1);
  EXPECT_EQ(sectors({0, 5}, {5, 1}), 0);
}

}  // namespace
}  // namespace kj::test

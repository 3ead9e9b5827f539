// What two results, or a ratio, say of a change, and what that does to the gate.
#include "report/analysis/changes.hpp"

#include <gtest/gtest.h>

#include <tuple>

namespace kj {
namespace {

Result with_verdict(Verdict verdict) {
  return {.failure =
              verdict == Verdict::pass ? std::nullopt : std::optional(Failure{verdict, "why"})};
}

std::optional<Change> change_between(const Result& was, const Result& is) {
  const std::optional<Comparison> comparison = compare_verdicts(&was, &is);
  return comparison ? std::optional(comparison->outcome) : std::nullopt;
}

TEST(Changes, FollowFromTheTwoVerdicts) {
  using enum Verdict;
  const std::vector<std::tuple<Verdict, Verdict, std::optional<Change>>> rows{
      {pass, pass, std::nullopt},
      {pass, crash, Change::newly_failing},
      {pass, unsupported, Change::newly_failing},
      {pass, skipped, Change::newly_failing},
      {crash, pass, Change::fixed},
      {unsupported, pass, Change::fixed},
      {crash, timeout, Change::still_failing},
      {unsupported, wrong_answer, Change::newly_failing},
      {unsupported, skipped, std::nullopt}};
  for (const auto& [was, is, change] : rows)
    EXPECT_EQ(change_between(with_verdict(was), with_verdict(is)), change)
        << to_string(was) << " to " << to_string(is);
}

TEST(Changes, AFaultOfTheMachineSaysNothingUnlessTheNewSideIsAtFault) {
  const Result stopped{.failure = machine_fault("the disk is full")};
  EXPECT_EQ(change_between(with_verdict(Verdict::pass), stopped), Change::unsure);
  EXPECT_EQ(change_between(stopped, with_verdict(Verdict::pass)), Change::unsure);
  EXPECT_EQ(change_between(stopped, with_verdict(Verdict::crash)), Change::newly_failing);
}

TEST(Changes, ARatioMustBeBothSignificantAndBeyondTheThreshold) {
  EXPECT_EQ(change_of_ratio({1.05, 1.01, 1.09}, 0.03), Change::slower);
  EXPECT_EQ(change_of_ratio({1.05, 0.99, 1.11}, 0.03), Change::unsure);
  EXPECT_EQ(change_of_ratio({1.02, 1.01, 1.025}, 0.03), Change::same);
  EXPECT_EQ(change_of_ratio({1.02, 1.01, 1.04}, 0.03), Change::unsure);
  EXPECT_EQ(change_of_ratio({0.99, 0.96, 1.02}, 0.03), Change::unsure);
  EXPECT_EQ(change_of_ratio({0.95, 0.91, 0.99}, 0.03), Change::faster);
  EXPECT_EQ(change_of_ratio({0.95, 0.89, 1.01}, 0.03), Change::unsure);
}

TEST(Changes, OnlyAPairedGateFailsAFaultThatWasThereBefore) {
  const Comparison still{.outcome = Change::still_failing,
                         .old_verdict = Verdict::crash,
                         .new_verdict = Verdict::crash};
  EXPECT_TRUE(fails_gate(still, {.is_paired = true}));
  EXPECT_FALSE(fails_gate(still, {.is_paired = false}));
  EXPECT_TRUE(fails_gate({.outcome = Change::removed, .old_verdict = Verdict::pass}, {}));
  EXPECT_FALSE(fails_gate({.outcome = Change::removed, .old_verdict = Verdict::crash}, {}));
  EXPECT_FALSE(fails_gate({.outcome = Change::slower, .can_fail_run = false}, {}));
  EXPECT_FALSE(fails_gate({.outcome = Change::unsure}, {}));
  EXPECT_TRUE(fails_gate({.outcome = Change::unsure}, {.unsure_fails = true}));
}

}  // namespace
}  // namespace kj

#include "report/analysis/variant_order.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "report/analysis/counter_changes.hpp"
#include "report/analysis/scores.hpp"

namespace kj {
namespace {

// One worker's samples can all be a good deal off, through where its memory lies.
constexpr double clearly_slow_ratio = 1.3;
constexpr double counter_threshold = 0.03;

// For each variant, its result on each case.
std::vector<ResultGroup> variants_on_all(std::span<const ResultGroup> cases) {
  ResultGroup all;
  for (const ResultGroup& one : cases) append(all, one);
  std::vector<ResultGroup> variants = group_by(all, &Result::solution);
  std::erase_if(variants, [&](const ResultGroup& own) { return own.size() < cases.size(); });
  return variants;
}

Evidence time_ratios(const ResultGroup& over, const ResultGroup& under) {
  Evidence evidence;
  for (std::size_t i = 0; i < over.size(); ++i)
    evidence.logs.push_back(logs_by_worker(over[i]->time->samples, under[i]->time->samples));
  return evidence;
}

std::vector<Placing> order_by_time(const std::vector<ResultGroup>& variants) {
  std::vector<Evidence> speedups(variants.size());
  std::ranges::transform(variants, speedups.begin(),
                         [&](const ResultGroup& own) { return time_ratios(variants[0], own); });
  const auto fastest = std::ranges::max_element(
      speedups, {}, [](const Evidence& speedup) { return score_of(speedup).median; });
  const ResultGroup& best = variants[fastest - speedups.begin()];
  const std::vector<int> places = places_of(speedups);
  std::vector<Placing> order;
  for (std::size_t i = 0; i < variants.size(); ++i) {
    order.insert(
        &variants[i] == &best ? order.begin() : order.end(),
        {variants[i][0]->solution, score_of(time_ratios(variants[i], best)), places[i] == 1});
  }
  return order;
}

// The major counters of docs/counters.md as one sum, and the minor ones as another.
std::pair<double, double> counter_costs(const ResultGroup& own) {
  constexpr std::int64_t launch_cost = 32;
  std::vector<double> major, minor;
  for (const Result* result : own) {
    const Counts& counts = result->counters->total;
    major.push_back(static_cast<double>(1 + global_sectors(counts) + counts.shared_bank_conflicts +
                                        counts.atomics + launch_cost * counts.launches));
    minor.push_back(static_cast<double>(1 + counts.global_load_requests +
                                        counts.global_store_requests + counts.shared_requests +
                                        counts.barriers + counts.divergent_branches));
  }
  return {geometric_mean(major), geometric_mean(minor)};
}

// Worse on some case, and on balance.
bool has_worse_counters(const ResultGroup& own, const ResultGroup& rival) {
  std::set<Change> outcomes;
  for (std::size_t i = 0; i < own.size(); ++i)
    outcomes.insert(compare_counters(*rival[i], *own[i], counter_threshold).outcome);
  return outcomes.contains(Change::worse) &&
         (!outcomes.contains(Change::better) ||
          counter_costs(own).first > (1 + counter_threshold) * counter_costs(rival).first);
}

std::vector<Placing> order_by_counters(std::vector<ResultGroup> variants) {
  std::ranges::stable_sort(variants, {}, counter_costs);
  // Where the major counters are all but equal, the minor ones decide.
  for (auto rival = variants.begin() + 1; rival != variants.end(); ++rival) {
    if (has_worse_counters(variants[0], *rival)) std::rotate(variants.begin(), rival, rival + 1);
  }
  std::vector<Placing> order;
  for (const ResultGroup& own : variants) {
    const double ratio = counter_costs(own).first / counter_costs(variants[0]).first;
    order.push_back(
        {own[0]->solution, {ratio, ratio, ratio}, !has_worse_counters(own, variants[0])});
  }
  return order;
}

}  // namespace

std::vector<Contender> contenders_on(std::span<const RoughTimes> cases) {
  std::map<std::string, std::pair<std::vector<double>, std::vector<double>>> times;
  for (const RoughTimes& one : cases) {
    for (const auto& [name, time] : one) {
      times[name].first.push_back(time.median_s);
      times[name].second.push_back(time.least_s);
    }
  }
  const auto needed = std::ssize(cases) - std::ranges::count_if(cases, std::ranges::empty);
  std::erase_if(times, [&](const auto& one) { return std::ssize(one.second.first) < needed; });
  double fastest_s = HUGE_VAL;
  for (const auto& [name, own] : times) fastest_s = std::min(fastest_s, geometric_mean(own.first));
  std::vector<Contender> contenders;
  contenders.reserve(times.size());
  for (const auto& [name, own] : times) {
    contenders.push_back({name, geometric_mean(own.first) / fastest_s,
                          geometric_mean(own.second) > clearly_slow_ratio * fastest_s});
  }
  std::ranges::stable_sort(contenders, {}, &Contender::ratio);
  return contenders;
}

std::vector<Placing> order_variants(std::span<const ResultGroup> cases) {
  const std::vector<ResultGroup> variants = variants_on_all(cases);
  if (variants.empty()) return {};
  std::vector<Placing> order =
      variants[0][0]->time ? order_by_time(variants) : order_by_counters(variants);
  std::ranges::stable_sort(order.begin() + 1, order.end(), {}, [](const Placing& one) {
    return std::pair(!one.is_tied, one.ratio.median);
  });
  return order;
}

}  // namespace kj

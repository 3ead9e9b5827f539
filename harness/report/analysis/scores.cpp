#include "report/analysis/scores.hpp"

#include <cmath>
#include <map>

namespace kj {
namespace {

// Two builds of one source can differ by this much for good, through where their code lies.
constexpr double least_lead = 0.01;

// A mean of the means of independent groups, with Welch and Satterthwaite's degrees of freedom.
struct Pooled {
  double mean = 0, variance = 0, squares = 0;

  [[nodiscard]] double margin(double alpha) const {
    return variance <= 0 || squares <= 0
               ? 0
               : student_quantile(variance * variance / squares, 1 - alpha) * std::sqrt(variance);
  }
};

Pooled pooled(const std::vector<std::vector<double>>& groups) {
  Pooled all;
  const auto count = static_cast<double>(groups.size());
  for (const std::vector<double>& group : groups) {
    const auto size = static_cast<double>(group.size());
    const double variance = variance_of(group) / size / (count * count);
    all = {all.mean + mean_of(group) / count, all.variance + variance,
           all.squares + variance * variance / (size - 1)};
  }
  return all;
}

Pooled paired_lead(Evidence rival, const Evidence& entry) {
  for (std::size_t c = 0; c < rival.logs.size(); ++c) {
    for (std::size_t w = 0; w < rival.logs[c].size(); ++w)
      rival.logs[c][w] -= entry.logs.at(c).at(w);
  }
  return pooled(rival.logs);
}

}  // namespace

std::vector<double> logs_by_worker(const Samples& baseline, const Samples& entry) {
  const std::map<int, double> baselines = medians_by_worker(baseline);
  std::vector<double> logs;
  for (const auto& [worker, seconds] : medians_by_worker(entry))
    logs.push_back(std::log(baselines.at(worker) / seconds));
  return logs;
}

Estimate score_of(const Evidence& evidence) {
  const Pooled all = pooled(evidence.logs);
  return around(all.mean, all.margin(0.025));
}

std::vector<int> places_of(std::span<const Evidence> entries) {
  std::vector<Pooled> scores;
  for (const Evidence& entry : entries) scores.push_back(pooled(entry.logs));
  std::vector<int> places(entries.size(), 1);
  for (std::size_t i = 0; i < entries.size(); ++i) {
    for (std::size_t rival = 0; rival < entries.size(); ++rival) {
      const Pooled &theirs = scores[rival], &own = scores[i];
      if (theirs.mean - own.mean <= least_lead) continue;
      const Pooled lead = entries[rival].group == entries[i].group
                              ? paired_lead(entries[rival], entries[i])
                              : Pooled{theirs.mean - own.mean, theirs.variance + own.variance,
                                       theirs.squares + own.squares};
      if (lead.mean - lead.margin(0.05 / static_cast<double>(entries.size() - 1)) > least_lead)
        ++places[i];
    }
  }
  return places;
}

}  // namespace kj

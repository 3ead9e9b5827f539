#include "base/statistics/estimate.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/statistics/univariate_statistics.hpp>
#include <cmath>
#include <map>
#include <set>

namespace kj {

void Samples::add(double value, int round, int worker) {
  values.push_back(value);
  rounds.push_back(round);
  workers.push_back(worker);
}

double median(std::vector<double> values) { return boost::math::statistics::median(values); }

double mean_of(const std::vector<double>& values) { return boost::math::statistics::mean(values); }

double variance_of(const std::vector<double>& values) {
  return values.size() < 2 ? 0 : boost::math::statistics::sample_variance(values);
}

double geometric_mean(const std::vector<double>& values) {
  double logarithm = 0;
  for (const double value : values)
    logarithm += std::log(value) / static_cast<double>(values.size());
  return values.empty() ? 0 : std::exp(logarithm);
}

std::map<int, double> medians_by_worker(const Samples& samples) {
  std::map<int, std::vector<double>> by_worker;
  for (std::size_t i = 0; i < samples.values.size(); ++i)
    by_worker[samples.workers[i]].push_back(samples.values[i]);
  std::map<int, double> medians;
  for (const auto& [worker, values] : by_worker) medians[worker] = median(values);
  return medians;
}

double student_quantile(double degrees_of_freedom, double probability) {
  return quantile(boost::math::students_t(degrees_of_freedom), probability);
}

Estimate around(double logarithm, double margin) {
  // Two measurements can give an interval that no number holds.
  const auto bounded = [](double value) { return std::exp(std::clamp(value, -60.0, 60.0)); };
  return {bounded(logarithm), bounded(logarithm - margin), bounded(logarithm + margin)};
}

Estimate estimate(const Samples& samples) {
  std::vector<double> logs;
  for (const auto& [worker, value] : medians_by_worker(samples)) logs.push_back(std::log(value));
  const auto count = static_cast<double>(logs.size());
  const Estimate mean = around(
      mean_of(logs), student_quantile(count - 1, 0.975) * std::sqrt(variance_of(logs) / count));
  const double middle = median(samples.values);
  return {middle, std::min(mean.low, middle), std::max(mean.high, middle)};
}

Samples paired_ratios(const Samples& numerator, const Samples& denominator) {
  std::map<int, double> by_round;
  for (std::size_t i = 0; i < denominator.values.size(); ++i)
    by_round[denominator.rounds[i]] = denominator.values[i];
  Samples ratios;
  for (std::size_t i = 0; i < numerator.values.size(); ++i) {
    const auto partner = by_round.find(numerator.rounds[i]);
    if (partner != by_round.end())
      ratios.add(numerator.values[i] / partner->second, numerator.rounds[i], numerator.workers[i]);
  }
  return ratios;
}

std::optional<Estimate> paired_ratio(const Samples& numerator, const Samples& denominator) {
  const Samples ratios = paired_ratios(numerator, denominator);
  if (std::set(ratios.workers.begin(), ratios.workers.end()).size() < 2) return std::nullopt;
  return estimate(ratios);
}

}  // namespace kj

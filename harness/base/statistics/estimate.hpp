// Medians with intervals. Samples from one worker share its memory and its moment, so it is the
// workers that count as independent.
#pragma once

#include <map>
#include <optional>
#include <vector>

namespace kj {

/// Three parallel lists. Values are positive.
struct Samples {
  std::vector<double> values;
  std::vector<int> rounds;
  std::vector<int> workers;

  void add(double value, int round, int worker);
};

struct Estimate {
  double median = 0;
  double low = 0;
  double high = 0;
};

/// `values` is not empty.
double median(std::vector<double> values);

double mean_of(const std::vector<double>& values);
/// Of a sample; 0 for a single value.
double variance_of(const std::vector<double>& values);
double geometric_mean(const std::vector<double>& values);
std::map<int, double> medians_by_worker(const Samples& samples);

/// The value below which Student's t lies with this probability.
double student_quantile(double degrees_of_freedom, double probability);

/// From a logarithm and the margin on either side of it.
Estimate around(double logarithm, double margin);

/// The median of all samples, with Student's 95% interval on the logarithms of the workers' own
/// medians, widened if need be to hold that median. There are at least two workers.
Estimate estimate(const Samples& samples);

/// Numerator over denominator, in each round that both took part in.
Samples paired_ratios(const Samples& numerator, const Samples& denominator);
/// The estimate of those. Nothing unless they span two workers.
std::optional<Estimate> paired_ratio(const Samples& numerator, const Samples& denominator);

}  // namespace kj

#include "base/statistics/sequential.hpp"

#include <algorithm>
#include <cmath>

namespace kj {
namespace {

// Tukey and McLaughlin's interval for a mean without its top and bottom tenths, so that one
// disturbed worker neither moves it nor holds up the decision.
Estimate trimmed_interval(std::vector<double> logs, double alpha) {
  std::ranges::sort(logs);
  const std::size_t cut = logs.size() / 10;
  const auto all = static_cast<double>(logs.size());
  const auto kept = static_cast<double>(logs.size() - 2 * cut);
  double mean = 0;
  for (std::size_t i = cut; i < logs.size() - cut; ++i) mean += logs[i] / kept;
  const double least = logs[cut], most = logs[logs.size() - 1 - cut];
  for (double& value : logs) value = std::clamp(value, least, most);
  const double error = std::sqrt(variance_of(logs) * (all - 1) / (kept * (kept - 1)));
  return around(mean, student_quantile(kept - 1, 1 - alpha / 2) * error);
}

}  // namespace

void SequentialTest::add(double ratio) {
  logs_.push_back(std::log(ratio));
  if (decision_ || count() < next_look_) return;
  next_look_ = static_cast<int>(std::lround(1.4 * next_look_));
  ++looks_;
  // These shares sum to a half. The other half is the last look's.
  const Estimate found = trimmed_interval(logs_, alpha_ * 2 / ((looks_ + 3) * (looks_ + 4)));
  const double most = 1 + threshold_;
  const bool is_inside = found.low >= 1 / most && found.high <= most;
  // The interval's inner half must clear the threshold, and the whole of it 1.
  const bool is_outside = (found.low > 1 && found.low * found.median > most * most) ||
                          (found.high < 1 && found.high * found.median < 1 / (most * most));
  const bool is_beyond = found.median > most || found.median < 1 / most;
  if (is_inside || is_outside || (is_beyond && found.high / found.low <= most)) decision_ = found;
}

int SequentialTest::measurements_to_settle(double limit) const {
  constexpr int least = 10, most = 100'000;
  if (count() < 2) return least;
  const double middle = std::log(conclusion()->median);
  const double room =
      std::max(std::log(limit) - middle, middle > std::log1p(threshold_) ? middle : 0);
  const double deviation = std::sqrt(variance_of(logs_));
  int wanted = std::max(count(), least);
  while (wanted < most &&
         student_quantile(wanted - 1, 1 - alpha_ / 4) * deviation / std::sqrt(wanted) > room)
    wanted += wanted / 4;
  return wanted;
}

std::optional<Estimate> SequentialTest::conclusion() const {
  if (decision_ || count() < 2) return decision_;
  return trimmed_interval(logs_, alpha_ / 2);
}

}  // namespace kj

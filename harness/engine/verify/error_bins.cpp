#include "engine/verify/error_bins.hpp"

#include <algorithm>
#include <functional>

namespace kj {
namespace {

constexpr std::int64_t most_bins = 32;

char share_digit(std::int64_t wrong, std::int64_t all) {
  return static_cast<char>('0' + (wrong == all ? 9 : (8 * wrong + all - 1) / all));
}

void add_counts(std::vector<std::int64_t>& sums, const std::vector<std::int64_t>& counts) {
  std::ranges::transform(sums, counts, sums.begin(), std::plus{});
}

}  // namespace

void ErrorBins::start(Dims shape) {
  shape_.assign(shape.begin(), shape.end());
  for (const std::int64_t length : shape) strips_.emplace_back(std::min(length, most_bins));
  const std::vector<std::size_t> dims = ErrorMap{shape_}.long_dims();
  if (dims.size() < 2) return;
  row_dim_ = dims[dims.size() - 2];
  column_dim_ = dims.back();
  plane_.resize(strips_[row_dim_].size() * strips_[column_dim_].size());
}

void ErrorBins::add(Dims position, Dims shape) {
  if (shape_.empty()) start(shape);
  std::int64_t cell = 0;
  for (std::size_t d = 0; d < shape.size(); ++d) {
    const std::int64_t bin = position[d] * std::ssize(strips_[d]) / shape[d];
    ++strips_[d][bin];
    if (d == row_dim_ || d == column_dim_) cell = cell * std::ssize(strips_[d]) + bin;
  }
  if (!plane_.empty()) ++plane_[cell];
}

void ErrorBins::merge(const ErrorBins& other) {
  if (other.shape_.empty()) return;
  if (shape_.empty()) start(other.shape_);
  for (std::size_t d = 0; d < strips_.size(); ++d) add_counts(strips_[d], other.strips_[d]);
  add_counts(plane_, other.plane_);
}

ErrorMap ErrorBins::map() const {
  // How many of `elements`, which span all of dimension `d`, lie in one of its bins.
  const auto within = [&](std::int64_t elements, std::size_t d, std::int64_t bin) {
    const std::int64_t bins = std::ssize(strips_[d]);
    return elements / shape_[d] *
           (bin_start(bin + 1, bins, shape_[d]) - bin_start(bin, bins, shape_[d]));
  };
  const std::int64_t all = element_count(shape_);
  ErrorMap map{shape_};
  for (std::size_t d = 0; d < strips_.size(); ++d) {
    std::string& strip = map.strips.emplace_back();
    for (std::int64_t bin = 0; bin < std::ssize(strips_[d]); ++bin)
      strip += share_digit(strips_[d][bin], within(all, d, bin));
  }
  for (std::int64_t cell = 0; cell < std::ssize(plane_); ++cell) {
    const std::int64_t columns = std::ssize(strips_[column_dim_]);
    const std::int64_t row = cell / columns, column = cell % columns;
    if (column == 0) map.plane.emplace_back();
    map.plane.back() +=
        share_digit(plane_[cell], within(within(all, row_dim_, row), column_dim_, column));
  }
  return map;
}

}  // namespace kj

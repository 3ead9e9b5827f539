// A coarse picture of where in one output the wrong elements lie.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kj {

/// A dimension of n indices is cut into b bins, with index i in bin i * b / n. A bin is written as
/// a digit: 0 if none of its elements is wrong, 9 if all are, and between them in eighths.
struct ErrorMap {
  std::vector<std::int64_t> shape{};
  /// For each dimension, its bins, each over all indices of the other dimensions.
  std::vector<std::string> strips{};
  /// The last two dimensions that are longer than 1, as lines of bins. Empty if there are no two.
  std::vector<std::string> plane{};

  /// The dimensions that are longer than 1.
  [[nodiscard]] std::vector<std::size_t> long_dims() const {
    std::vector<std::size_t> dims;
    for (std::size_t d = 0; d < shape.size(); ++d) {
      if (shape[d] > 1) dims.push_back(d);
    }
    return dims;
  }
};

/// The first index of `bin`, where `length` indices are cut into `bins`.
constexpr std::int64_t bin_start(std::int64_t bin, std::int64_t bins, std::int64_t length) {
  return length / bins * bin + (length % bins * bin + bins - 1) / bins;
}

}  // namespace kj

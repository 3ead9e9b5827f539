// Counts the wrong elements of one output by where they lie, for an ErrorMap.
#pragma once

#include "kjudge/tensor.hpp"
#include "model/types/error_map.hpp"

namespace kj {

class ErrorBins {
 public:
  /// Every call has the same `shape`.
  void add(Dims position, Dims shape);
  void merge(const ErrorBins& other);

  /// It holds only if every element was checked.
  [[nodiscard]] ErrorMap map() const;

 private:
  using Counts = std::vector<std::int64_t>;

  void start(Dims shape);

  Shape shape_;
  std::vector<Counts> strips_;
  std::size_t row_dim_ = 0, column_dim_ = 0;
  Counts plane_;  ///< Row-major, with the bins of those two strips.
};

}  // namespace kj

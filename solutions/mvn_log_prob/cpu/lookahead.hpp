// Prefetches a later tile a few lines at a time, so that memory stays busy during the arithmetic.
#pragma once

#include "plan.hpp"

namespace mvn {

/// Walks `rows` runs of bytes, which may lie outside any tensor.
class Lookahead {
 public:
  Lookahead(const void* first, Index row_bytes, Index stride_bytes, Index rows) {
    const bool is_one_run = stride_bytes < row_bytes + line_bytes;
    row_bytes_ = is_one_run ? (rows - 1) * stride_bytes + row_bytes : row_bytes;
    stride_bytes_ = is_one_run ? row_bytes_ : stride_bytes;
    const auto start = reinterpret_cast<std::uintptr_t>(first);
    row_end_ = start + row_bytes_;
    next_ = start / line_bytes * line_bytes;
    const bool starts_lines = (start | stride_bytes_) % line_bytes == 0;
    lines_ = (is_one_run ? 1 : rows) * (divide_up(row_bytes_, line_bytes) + (starts_lines ? 0 : 1));
  }

  /// All the lines are to be asked for over so many units of work.
  void spread_over(Index work) {
    rate_ = static_cast<Index>(static_cast<double>(lines_ << fraction_bits) /
                               static_cast<double>(work)) +
            1;
  }

  [[gnu::always_inline]] void advance(Index work) {
    owed_ += rate_ * work;
    const Index lines = owed_ >> fraction_bits;
    owed_ -= lines << fraction_bits;
    std::uintptr_t next = next_, row_end = row_end_;
    for (Index line = 0; line < lines; ++line, next += line_bytes) {
      if (next >= row_end) [[unlikely]] {
        row_end += stride_bytes_;
        next = (row_end - row_bytes_) / line_bytes * line_bytes;
      }
      __builtin_prefetch(reinterpret_cast<const void*>(next));
    }
    next_ = next;
    row_end_ = row_end;
  }

 private:
  static constexpr Index line_bytes = 64;
  static constexpr int fraction_bits = 24;

  std::uintptr_t row_end_ = 0, next_ = 0;
  Index row_bytes_ = 0, stride_bytes_ = 0, lines_ = 0;
  Index rate_ = 0, owed_ = 0;
};

}  // namespace mvn

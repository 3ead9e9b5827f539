// The batch as matrices × samples of each matrix, and the strategy for it. None of this depends on
// the instruction set or on the tensors' addresses.
#pragma once

#include <algorithm>
#include <memory>
#include <tuple>
#include <vector>

#include "common/threads.hpp"
#include "mvn_log_prob/broadcast.hpp"

namespace mvn {

constexpr Index divide_up(Index a, Index b) { return (a + b - 1) / b; }
constexpr Index round_up(Index a, Index b) { return divide_up(a, b) * b; }

/// A place in each of the four tensors, or a step between places, in elements.
struct Offsets {
  Index value = 0, loc = 0, matrix = 0, out = 0;

  bool operator==(const Offsets&) const = default;
  Offsets operator+(const Offsets& other) const {
    return {value + other.value, loc + other.loc, matrix + other.matrix, out + other.out};
  }
  Offsets operator*(Index times) const {
    return {value * times, loc * times, matrix * times, out * times};
  }
};

struct Axis {
  Index size;
  Offsets step;
};

/// Some of the batch dimensions, merged where they can be and counted through as one index.
class Walk {
 public:
  /// `axes` are innermost first.
  explicit Walk(const std::vector<Axis>& axes = {});

  [[nodiscard]] Index count() const { return count_; }
  [[nodiscard]] const Axis& inner() const { return axes_.front(); }
  /// An `index` past the end wraps round.
  [[nodiscard]] Offsets at(Index index) const;
  [[nodiscard]] bool moves(Index Offsets::* tensor) const {
    return std::ranges::any_of(axes_, [&](const Axis& axis) { return axis.step.*tensor != 0; });
  }

 private:
  std::vector<Axis> axes_;
  Index count_ = 1;
};

/// Steps through a Walk, and divides only at the end of a run along the inner axis.
class Cursor {
 public:
  Cursor(const Walk& walk, Index index) : walk_(&walk), step_(walk.inner().step) { seek(index); }

  [[nodiscard]] const Offsets& offsets() const { return offsets_; }
  [[nodiscard]] Index index() const { return index_; }
  [[nodiscard]] Index left_in_run() const { return run_end_ - index_; }

  void advance(Index steps) {
    index_ += steps;
    offsets_ = offsets_ + step_ * steps;
    if (index_ >= run_end_) seek(index_);
  }

 private:
  void seek(Index index) {
    index_ = index;
    offsets_ = walk_->at(index);
    run_end_ = round_up(index + 1, walk_->inner().size);
  }

  const Walk* walk_;
  Offsets step_, offsets_;
  Index index_ = 0, run_end_ = 0;
};

enum class Strategy : std::uint8_t { shared_matrix, many_matrices, few_samples };

struct Plan {
  Param param;
  Index n;
  Index value_step, loc_step;   ///< Along the event dimension.
  Index row_step, column_step;  ///< Of the matrix; for a symmetric one, whichever way reads faster.
  Walk matrices{};              ///< The dimensions along which the matrix changes.
  Walk samples{};               ///< The others.
  Strategy strategy = Strategy::shared_matrix;
  int threads = 1;
  Index tasks = 1;  ///< Into how many parts the work is worth cutting.
};

Plan plan_for(const kj::Call& call);

template <class T>
struct Data {
  const T *value, *loc, *matrix;
  T* out;

  [[nodiscard]] Data at(const Offsets& offsets) const {
    return {value + offsets.value, loc + offsets.loc, matrix + offsets.matrix, out + offsets.out};
  }
};

/// A strategy with its scratch memory.
template <class T>
class Kernel {
 public:
  virtual ~Kernel() = default;
  virtual void run(const Data<T>& data) = 0;
};

/// Only that of the call's dtype is set, and neither if the output is empty.
using Kernels = std::tuple<std::unique_ptr<Kernel<float>>, std::unique_ptr<Kernel<double>>>;

}  // namespace mvn

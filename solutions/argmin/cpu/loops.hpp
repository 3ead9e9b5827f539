// Nested loops of any depth, and their division between threads.
#pragma once

#include <hwy/cache_control.h>

#include <array>
#include <span>
#include <vector>

#include "argmin/cpu/panel.hpp"
#include "common/threads.hpp"

namespace argmin {

/// A dimension, with its strides in what is read and in what is written.
struct Axis {
  Index size, stride, out_stride;
};

/// Outermost first.
using Axes = std::vector<Axis>;

inline Index count_of(const Axes& axes) {
  Index count = 1;
  for (const Axis& axis : axes) count *= axis.size;
  return count;
}

/// Joins the neighbours that run on from each other, both as read and as written.
inline Axes coalesced(const Axes& axes) {
  Axes joined;
  for (const Axis& axis : axes) {
    if (!joined.empty() && joined.back().stride == axis.size * axis.stride &&
        joined.back().out_stride == axis.size * axis.out_stride) {
      joined.back() = {joined.back().size * axis.size, axis.stride, axis.out_stride};
    } else {
      joined.push_back(axis);
    }
  }
  return joined;
}

/// A place in the loops over `axes`, from the `number`-th on.
class Cursor {
 public:
  Cursor(std::span<const Axis> axes, Index number) : axes_(axes) {
    for (std::size_t d = axes.size(); d-- > 0;) {
      position_[d] = number % axes[d].size;
      number /= axes[d].size;
      move(d, position_[d]);
    }
  }

  [[nodiscard]] Index position(std::size_t d) const { return position_[d]; }
  [[nodiscard]] Index offset() const { return offset_; }
  [[nodiscard]] Index out_offset() const { return out_offset_; }

  void advance() {
    for (std::size_t d = axes_.size(); d-- > 0;) {
      if (++position_[d] < axes_[d].size) return move(d, 1);
      position_[d] = 0;
      move(d, 1 - axes_[d].size);
    }
  }

 private:
  void move(std::size_t d, Index steps) {
    offset_ += steps * axes_[d].stride;
    out_offset_ += steps * axes_[d].out_stride;
  }

  std::span<const Axis> axes_;
  // A count that fits an Index has at most 62 factors above 1, and few axes here have size 1.
  std::array<Index, 68> position_;
  Index offset_ = 0;
  Index out_offset_ = 0;
};

/// Calls `body(thread, cursor)` at every place in the loops. Threads take runs of them, and end
/// each with a fence for its streaming stores.
template <class Body>
void run_loops(const Axes& axes, int threads, const Body& body) {
  const Index count = count_of(axes);
  const auto work = [&](int thread, Index first, Index last) {
    Cursor cursor(axes, first);
    for (Index i = first; i < last; ++i, cursor.advance()) body(thread, cursor);
    hwy::FlushStream();
  };
  if (threads == 1) return work(0, 0, count);
  kj::Shares shares(count, threads);
  kj::on_threads(threads, [&](int thread) {
    shares.take_runs([&](Index first, Index last) { work(thread, first, last); });
  });
}

}  // namespace argmin

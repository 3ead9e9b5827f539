// Batch dimensions of any number, counted through as one index, for N tensors at once.
#pragma once

#include <algorithm>
#include <array>
#include <kjudge/tensor.hpp>
#include <vector>

#include "common/cuda/runtime.cuh"

namespace kj::cuda {

/// A place in each tensor, or a step between places, in elements.
template <std::size_t N>
using Offsets = std::array<std::int64_t, N>;

template <std::size_t N>
struct Axis {
  std::int64_t size;
  Offsets<N> step;
};

/// Innermost first.
template <std::size_t N>
using Axes = std::vector<Axis<N>>;

/// The axes of `shape` that are longer than 1. Each tensor broadcasts to `shape` once it has lost
/// its last `event_ranks` dimensions.
template <std::size_t N>
Axes<N> broadcast_axes(Dims shape, const std::array<Layout, N>& tensors,
                       const std::array<std::size_t, N>& event_ranks) {
  Axes<N> axes;
  for (std::size_t back = 1; back <= shape.size(); ++back) {
    Axis<N> axis{shape[shape.size() - back], {}};
    for (std::size_t t = 0; t < N; ++t) {
      if (back + event_ranks[t] > tensors[t].rank()) continue;
      const std::size_t d = tensors[t].rank() - event_ranks[t] - back;
      if (tensors[t].shape[d] != 1) axis.step[t] = tensors[t].strides[d];
    }
    if (axis.size != 1) axes.push_back(axis);
  }
  return axes;
}

/// A kernel's argument. A single axis costs no division, and three cost no read of memory.
template <std::size_t N>
struct Walk {
  std::int64_t count = 1;
  Offsets<N> outer_step{};
  int inner_count = 0;
  Axis<N> first{}, second{};
  const Axis<N>* further = nullptr;

  __device__ Offsets<N> at(std::int64_t index, Offsets<N> offsets = {}) const {
    const auto turn = [&](const Axis<N>& axis) {
      const std::int64_t rest = index / axis.size;
      const std::int64_t position = index - rest * axis.size;
#pragma unroll
      for (std::size_t t = 0; t < N; ++t) offsets[t] += position * axis.step[t];
      index = rest;
    };
    if (inner_count > 0) {
      turn(first);
      if (inner_count > 1) turn(second);
#pragma unroll 1
      for (int d = 2; d < inner_count; ++d) turn(further[d - 2]);
    }
#pragma unroll
    for (std::size_t t = 0; t < N; ++t) offsets[t] += index * outer_step[t];
    return offsets;
  }
};

/// Merges axes where it can, and owns the device memory behind their Walk.
template <std::size_t N>
class WalkTable {
 public:
  WalkTable(const Axes<N>& axes, cudaStream_t stream) {
    Axes<N> merged;
    for (const Axis<N>& axis : axes) {
      walk_.count *= axis.size;
      if (!merged.empty() && continues(merged.back(), axis)) {
        merged.back().size *= axis.size;
      } else {
        merged.push_back(axis);
      }
    }
    if (merged.empty()) return;
    inner_step_ = merged.front().step;
    walk_.outer_step = merged.back().step;
    merged.pop_back();
    walk_.inner_count = static_cast<int>(merged.size());
    merged.resize(std::max<std::size_t>(merged.size(), 2));
    walk_.first = merged[0];
    walk_.second = merged[1];
    table_ = upload(Axes<N>(merged.begin() + 2, merged.end()), stream);
    walk_.further = table_.get();
  }

  [[nodiscard]] const Walk<N>& walk() const { return walk_; }
  [[nodiscard]] const Offsets<N>& inner_step() const { return inner_step_; }

 private:
  static bool continues(const Axis<N>& inner, const Axis<N>& outer) {
    for (std::size_t t = 0; t < N; ++t) {
      if (outer.step[t] != inner.step[t] * inner.size) return false;
    }
    return true;
  }

  Walk<N> walk_;
  Offsets<N> inner_step_{};
  Buffer<Axis<N>> table_;
};

}  // namespace kj::cuda

// A call as kernels see it: distinct matrices x samples of each matrix.
#pragma once

#include <algorithm>
#include <cmath>

#include "common/cuda/launch.cuh"
#include "common/cuda/quad.cuh"
#include "common/cuda/walk.cuh"
#include "mvn_log_prob/broadcast.hpp"

namespace mvn {

using kj::cuda::Matrix;
using kj::cuda::Quad;

/// The order of the tensors in a Walk.
enum Place : std::uint8_t { in_value, in_loc, in_matrix, in_out };
using Walk = kj::cuda::Walk<4>;
using Offsets = kj::cuda::Offsets<4>;

template <class T>
struct Operands {
  const T *value, *loc;
  Matrix<const T> matrix;
  T* out;
  Index value_step, loc_step;  ///< Along the event dimension.
  Index n;
  Param param;
  Walk matrices;  ///< The dimensions along which the matrix changes.
  Walk samples;   ///< The others.
  /// If not null, a row-major n x n triangle for each matrix: L, or for a precision L⁻¹.
  T* factors = nullptr;

  /// The offsets of a sample of the matrix at `base`.
  __device__ Offsets sample_at(const Offsets& base, Index sample) const {
    return samples.at(sample, base);
  }

  __device__ Matrix<const T> triangle(Index index, const Offsets& base) const {
    if (factors == nullptr) return matrix.moved(base[in_matrix]);
    return {factors + index * n * n, n, 1};
  }

  __device__ T centred(const Offsets& at, Index i) const {
    return value[at[in_value] + i * value_step] - loc[at[in_loc] + i * loc_step];
  }

  __device__ bool has_inverse() const { return param == Param::precision; }

  /// `log_diagonal` is the sum of the logarithms of the triangle's diagonal.
  __device__ T log_prob(T squares, T log_diagonal) const {
    return (has_inverse() ? log_diagonal : -log_diagonal) -
           (static_cast<T>(n) * static_cast<T>(log_two_pi) + squares) / 2;
  }
};

/// The batch dimensions, told apart by stride and not by shape, so an expanded matrix counts once.
class Batches {
 public:
  explicit Batches(const kj::Call& call)
      : matrices_(axes(call, true), kj::cuda::stream_of(call)),
        samples_(axes(call, false), kj::cuda::stream_of(call)) {
    for (const bool moves_matrix : {true, false}) {
      for (const auto& axis : axes(call, moves_matrix)) {
        for (std::size_t t = 0; t < all_steps_.size(); ++t) all_steps_[t] |= axis.step[t];
        loc_changes_ |= !moves_matrix && axis.step[in_loc] != 0;
      }
    }
  }

  [[nodiscard]] const Walk& matrices() const { return matrices_.walk(); }
  [[nodiscard]] const Walk& samples() const { return samples_.walk(); }
  /// Whether neighbouring outputs share a matrix.
  [[nodiscard]] bool has_samples_innermost() const { return samples_.inner_step()[in_out] == 1; }
  /// Whether the samples of one matrix differ in loc.
  [[nodiscard]] bool loc_changes() const { return loc_changes_; }
  /// Each tensor's steps, or-ed together.
  [[nodiscard]] const Offsets& all_steps() const { return all_steps_; }

  template <class T>
  [[nodiscard]] Operands<T> operands(const kj::Call& call) const {
    const auto value = call.input(0).view<const T>();
    const auto loc = call.input(1).view<const T>();
    const auto source = call.input(2).view<const T>();
    Matrix<const T> matrix{source.data, source.stride(-2), source.stride(-1)};
    // A symmetric matrix is its own transpose, and kernels read along rows.
    if (param_of(call) != Param::scale_tril && !matrix.is_row_major()) matrix = matrix.transposed();
    return {.value = value.data,
            .loc = loc.data,
            .matrix = matrix,
            .out = call.output(0).view<T>().data,
            .value_step = value.stride(-1),
            .loc_step = loc.stride(-1),
            .n = source.size(-1),
            .param = param_of(call),
            .matrices = matrices(),
            .samples = samples()};
  }

 private:
  static kj::cuda::Axes<4> axes(const kj::Call& call, bool moves_matrix) {
    const kj::Tensor out = call.output(0);
    auto all = kj::cuda::broadcast_axes<4>(
        out.shape, {call.input(0), call.input(1), call.input(2), out}, {1, 1, 2, 0});
    std::erase_if(all,
                  [&](const auto& axis) { return (axis.step[in_matrix] != 0) != moves_matrix; });
    return all;
  }

  kj::cuda::WalkTable<4> matrices_, samples_;
  Offsets all_steps_{};
  bool loc_changes_ = false;
};

}  // namespace mvn

// The way for a few planes of one or two long rows. Each such row is its own mirror, so the rank
// that holds it takes it to a real row unaided. The result is the sum and the difference of those.
#pragma once

#include "distributed_irfft2/plan.hpp"
#include "messages.hpp"
#include "passes.hpp"
#include "tasks.hpp"

namespace irfft2 {

template <class T>
class ByRows final : public Plan {
  using Complex = std::complex<T>;

 public:
  /// A row is a message, so many planes suit it only if their rows make large ones.
  static bool suits(const Geometry& g) {
    const bool are_few = g.planes < panel_lanes<T> * g.ranks;
    const bool are_large = g.width * Index{sizeof(T)} >= step_bytes(g) / g.threads / 4;
    return g.height <= 2 && g.width >= RealRowPass<T>::shortest && (are_few || are_large);
  }

  explicit ByRows(Geometry geometry)
      : g_(std::move(geometry)),
        held_(g_.rows_of(g_.rank)),
        own_(g_.columns_of(g_.rank)),
        half_(g_.width / 2 + 1),
        group_(std::min(std::max<Index>(step_bytes(g_) / (g_.width * Index{sizeof(T)}), g_.threads),
                        g_.planes)),
        pass_(held_.size > 0 ? pass_makers<T>().real_row_pass(g_) : nullptr),
        messages_(g_.comm),
        padded_(held_.size > 0 && !is_read_in_place() ? g_.threads * half_ : 0),
        made_(group_ * held_.size * g_.width),
        received_(group_ * (g_.height - held_.size) * own_.size) {}

  void run(const void* x, void* y) override {
    for (Index first = 0; first < g_.planes; first += group_) {
      const Index planes = std::min(group_, g_.planes - first);
      run_in_slices(g_.threads, planes * held_.size, [&](int thread, Index line) {
        const Index offset =
            g_.x.plane_offset(first + line / held_.size) + line % held_.size * g_.x.row_stride;
        pass_->run(whole_row(static_cast<const Complex*>(x), offset, thread),
                   &made_[line * g_.width], thread);
      });
      for (Index plane = 0; plane < planes; ++plane) post(plane);
      messages_.wait();
      run_in_slices(g_.threads, own_.size > 0 ? planes : 0, [&](int /*thread*/, Index plane) {
        combine(plane, static_cast<T*>(y) + g_.y.plane_offset(first + plane));
      });
    }
  }

 private:
  [[nodiscard]] bool is_read_in_place() const {
    return g_.columns == half_ && g_.x.column_stride == 1;
  }

  const Complex* whole_row(const Complex* x, Index offset, int thread) const {
    if (is_read_in_place()) return x + offset;
    Complex* const row = &padded_[thread * half_];
    for (Index l = 0; l < g_.columns; ++l) row[l] = x[offset + l * g_.x.column_stride];
    return row;
  }

  // This rank's columns of a real row. Those of a row that x lacks stay zero.
  [[nodiscard]] T* part_of(Index plane, Index row) const {
    if (row >= held_.begin && row < held_.end()) {
      return &made_[(plane * held_.size + row - held_.begin) * g_.width + own_.begin];
    }
    const Index others = g_.height - held_.size;
    return &received_[(plane * others + std::min(row, others - 1)) * own_.size];
  }

  void post(Index plane) {
    for (int distance = 1; distance < g_.ranks; ++distance) {
      const auto [source, target] = partners_at(distance, g_);
      const kj::Slice rows = g_.rows_of(source);
      for (Index row = rows.begin; row < rows.end(); ++row) {
        messages_.receive(part_of(plane, row), own_.size, source, Messages::Tag::columns);
      }
      const kj::Slice columns = g_.columns_of(target);
      for (Index line = plane * held_.size; line < (plane + 1) * held_.size; ++line) {
        messages_.send(&made_[line * g_.width + columns.begin], columns.size, target,
                       Messages::Tag::columns);
      }
    }
  }

  void combine(Index plane, T* to) const {
    const Index count = own_.size;
    const Index stride = g_.y.column_stride;
    const T* const first = part_of(plane, 0);
    if (g_.height == 1) {
      for (Index n = 0; n < count; ++n) to[n * stride] = first[n];
      return;
    }
    const T* const second = part_of(plane, 1);
    T* const below = to + g_.y.row_stride;
    for (Index n = 0; n < count; ++n) {
      to[n * stride] = first[n] + second[n];
      below[n * stride] = first[n] - second[n];
    }
  }

  Geometry g_;
  kj::Slice held_, own_;  // This rank's rows of x and columns of the result.
  Index half_;            // The columns of a whole half spectrum.
  Index group_;           // The planes of one step.
  std::unique_ptr<RealRowPass<T>> pass_;
  Messages messages_;
  Buffer<Complex> padded_;
  Buffer<T> made_, received_;
};

}  // namespace irfft2

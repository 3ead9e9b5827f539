// Hides the strides of x and of the result from code that sends whole planes.
#pragma once

#include <vector>

#include "distributed_irfft2/plan.hpp"

namespace irfft2 {

/// This rank's part of each plane of x or of the result, presented as dense planes.
template <class Element>
class DensePlanes {
 public:
  /// It has room to copy `most_planes` at a time.
  DensePlanes(const Stack& stack, Index rows, Index columns, Index most_planes) : stack_(stack) {
    bool is_dense = true;
    for (Index n = 0; n < rows * columns; ++n) {
      offsets_.push_back(n / columns * stack.row_stride + n % columns * stack.column_stride);
      is_dense &= offsets_.back() == n;
    }
    Index stride = size();
    for (std::size_t d = stack.batch_shape.size(); d-- > 0; stride *= stack.batch_shape[d]) {
      is_dense &= stack.batch_shape[d] == 1 || stack.batch_strides[d] == stride;
    }
    is_copied_ = !is_dense && size() > 0;
    if (is_copied_) copy_ = Buffer<Element>(most_planes * size());
  }

  /// The elements of one plane.
  [[nodiscard]] Index size() const { return std::ssize(offsets_); }

  const Element* read(const Element* tensor, kj::Slice planes) const {
    if (!is_copied_) return tensor + planes.begin * size();
    for_each_copied(planes, [&](Index offset, Element& copy) { copy = tensor[offset]; });
    return copy_.data();
  }

  /// Where to put `planes`, before finish_writing.
  Element* start_writing(Element* tensor, kj::Slice planes) const {
    return is_copied_ ? copy_.data() : tensor + planes.begin * size();
  }
  void finish_writing(Element* tensor, kj::Slice planes) const {
    if (!is_copied_) return;
    for_each_copied(planes, [&](Index offset, Element& copy) { tensor[offset] = copy; });
  }

 private:
  template <class Body>
  void for_each_copied(kj::Slice planes, const Body& body) const {
    Element* copy = copy_.data();
    for (Index plane = planes.begin; plane < planes.end(); ++plane) {
      const Index start = stack_.plane_offset(plane);
      for (const Index offset : offsets_) body(start + offset, *copy++);
    }
  }

  const Stack& stack_;
  std::vector<Index> offsets_;
  bool is_copied_;
  Buffer<Element> copy_;
};

}  // namespace irfft2

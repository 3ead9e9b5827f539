// Brings the two rows of each pair together, and presents them as lines for the first pass.
#pragma once

#include <span>

#include "distributed_irfft2/plan.hpp"
#include "messages.hpp"
#include "passes.hpp"
#include "schedule.hpp"
#include "window.hpp"

namespace irfft2 {

/// The rows of one step. While the first pass works on one of these, another is in flight. With a
/// window, each parcel is packed straight into its receiver's part.
template <class T>
class RowSupply {
  using Complex = std::complex<T>;

 public:
  RowSupply(const Geometry& geometry, const Schedule& schedule, bool is_shared)
      : g_(geometry),
        window_(is_shared ? std::make_unique<Window>(g_, schedule.group_planes() * 2 *
                                                             schedule.band_pairs() * g_.columns *
                                                             Index{sizeof(Complex)})
                          : nullptr),
        received_(window_ ? 0 : most_rows(schedule, &Band::incoming) * g_.columns),
        outgoing_(window_ ? 0 : most_rows(schedule, &Band::outgoing) * g_.columns),
        zeros_(g_.columns),
        incoming_(window_ ? window_->part_of<Complex>(g_.rank) : received_.data()) {}

  /// Starts the sends and receives of a step. With a window, `deliver` must follow.
  void post(const Complex* x, kj::Slice planes, const Band& band, Messages& messages) {
    x_ = x;
    band_ = &band;
    plane_offsets_.resize(planes.size);
    for (Index p = 0; p < planes.size; ++p) plane_offsets_[p] = g_.x.plane_offset(planes.begin + p);
    if (window_) return;
    for (const Parcel& parcel : band.incoming) {
      messages.receive(&incoming_[start_of(parcel)], size_of(parcel), parcel.peer,
                       Messages::Tag::rows);
    }
    for (const Parcel& parcel : band.outgoing) {
      Complex* const packed = &outgoing_[start_of(parcel)];
      pack(parcel, packed);
      messages.send(packed, size_of(parcel), parcel.peer, Messages::Tag::rows);
    }
  }

  /// With a window, copies one share of the outgoing rows to their receivers.
  void deliver(Index share, Index shares) const {
    for_each_delivery(share, shares,
                      [&](const Complex* from, Complex* to) { copy_held_row(from, to); });
  }

  /// Adds what that will read and write.
  void list_delivery(Index share, Index shares, Regions& regions) const {
    if (!is_prefetched()) return;
    for_each_delivery(share, shares, [&](const Complex* from, const Complex* to) {
      regions.add(from, row_bytes());
      regions.add(to, row_bytes());
    });
  }

  /// Beside the wait for the messages.
  void wait() const {
    if (window_) window_->fence();
  }

  [[nodiscard]] Index line_count() const { return std::ssize(plane_offsets_) * pair_count(); }

  /// Fills `lines` with the step's lines from `first` on, once its messages have arrived. Rows that
  /// cannot be read where they lie go to `scratch`, which has room for two a line.
  void get_lines(Index first, std::span<Line<T>> lines, bool starts_at_pair_zero,
                 Complex* scratch) const {
    for_each_line(first, std::ssize(lines), [&](Index i, Index plane, Index pair) {
      Complex* const front = scratch + 2 * i * g_.columns;
      Complex* const mirror = front + g_.columns;
      lines[i] = {read(band_->sources[pair][0], plane, front),
                  read(band_->sources[pair][1], plane, mirror), plane, pair};
      if (pair == 0 && starts_at_pair_zero) join_real_rows(lines[i], front, mirror);
    });
  }

  /// Adds the rows that up to `count` lines from `first` on will read, of those that are here.
  void list_rows(Index first, Index count, bool has_received, Regions& regions) const {
    count = std::min(count, line_count() - first);
    if (count <= 0 || !is_prefetched()) return;
    for_each_line(first, count, [&](Index /*i*/, Index plane, Index pair) {
      for (const RowSource& source : band_->sources[pair]) {
        if (source.kind == RowSource::Kind::held ||
            (source.kind == RowSource::Kind::received && has_received))
          regions.add(locate(source, plane), row_bytes());
      }
    });
  }

 private:
  static constexpr Index least_prefetched_columns = 16;  // The hardware follows shorter rows.

  static Index most_rows(const Schedule& schedule, std::vector<Parcel> Band::* side) {
    Index rows = 0;
    for (const Band& band : schedule.bands()) {
      for (const Parcel& parcel : band.*side)
        rows = std::max(rows, parcel.start + std::ssize(parcel.rows));
    }
    return rows * schedule.group_planes();
  }

  [[nodiscard]] bool is_prefetched() const {
    return g_.x.column_stride == 1 && g_.columns >= least_prefetched_columns;
  }
  [[nodiscard]] Index row_bytes() const { return g_.columns * Index{sizeof(Complex)}; }
  [[nodiscard]] Index pair_count() const { return std::ssize(band_->sources); }
  [[nodiscard]] Index start_of(const Parcel& parcel) const {
    return parcel.start * std::ssize(plane_offsets_) * g_.columns;
  }
  [[nodiscard]] Index size_of(const Parcel& parcel) const {
    return std::ssize(parcel.rows) * std::ssize(plane_offsets_) * g_.columns;
  }
  [[nodiscard]] const Complex* held_row(Index plane, Index row) const {
    return x_ + plane_offsets_[plane] + row * g_.x.row_stride;
  }

  template <class Body>
  void for_each_line(Index first, Index count, const Body& body) const {
    Index plane = first / pair_count();
    Index pair = first % pair_count();
    for (Index i = 0; i < count; ++i) {
      body(i, plane, pair);
      if (++pair == pair_count()) {
        pair = 0;
        ++plane;
      }
    }
  }

  // In the order of `pack`.
  template <class Body>
  void for_each_delivery(Index share, Index shares, const Body& body) const {
    if (!window_) return;
    const Index planes = std::ssize(plane_offsets_);
    for (const Parcel& parcel : band_->outgoing) {
      const Index rows = std::ssize(parcel.rows);
      Complex* const to =
          window_->part_of<Complex>(parcel.peer) + parcel.start_at_peer * planes * g_.columns;
      const Index begin = planes * rows * share / shares,
                  end = planes * rows * (share + 1) / shares;
      for (Index n = begin, plane = begin / rows, row = begin % rows; n < end; ++n) {
        body(held_row(plane, parcel.rows[row]), to + n * g_.columns);
        if (++row == rows) {
          row = 0;
          ++plane;
        }
      }
    }
  }

  void copy_held_row(const Complex* from, Complex* to) const {
    if (g_.x.column_stride == 1) {
      std::copy_n(from, g_.columns, to);
      return;
    }
    for (Index l = 0; l < g_.columns; ++l) to[l] = from[l * g_.x.column_stride];
  }

  void pack(const Parcel& parcel, Complex* to) const {
    for (Index plane = 0; plane < std::ssize(plane_offsets_); ++plane) {
      for (const Index row : parcel.rows) {
        copy_held_row(held_row(plane, row), to);
        to += g_.columns;
      }
    }
  }

  [[nodiscard]] const Complex* locate(const RowSource& source, Index plane) const {
    if (source.kind == RowSource::Kind::zeros) return zeros_.data();
    if (source.kind == RowSource::Kind::held) return held_row(plane, source.row);
    const Parcel& parcel = band_->incoming[source.parcel];
    return &incoming_[start_of(parcel) +
                      (plane * std::ssize(parcel.rows) + source.row) * g_.columns];
  }

  const Complex* read(const RowSource& source, Index plane, Complex* scratch) const {
    const Complex* row = locate(source, plane);
    if (source.kind != RowSource::Kind::held || g_.x.column_stride == 1) return row;
    copy_held_row(row, scratch);
    return scratch;
  }

  // Rows 0 and H/2 are each their own mirror, so their transforms are real. One line carries both:
  // the first as its real part and the second as its imaginary part.
  void join_real_rows(Line<T>& line, Complex* front, Complex* mirror) const {
    for (Index l = 0; l < g_.columns; ++l) {
      const Complex first = line.front[l];
      const Complex turned(-line.mirror[l].imag(), line.mirror[l].real());
      front[l] = first + turned;
      mirror[l] = first - turned;
    }
    line.front = front;
    line.mirror = mirror;
  }

  const Geometry& g_;
  std::unique_ptr<Window> window_;
  Buffer<Complex> received_, outgoing_, zeros_;
  Complex* incoming_;
  const Complex* x_ = nullptr;
  const Band* band_ = nullptr;
  std::vector<Index> plane_offsets_;
};

}  // namespace irfft2

// The way for large planes, which the ranks share.
//
// Rows k and H - k of x together make row k of the full spectrum, and only H/2 such rows are
// needed. So: exchange half the rows between mirror ranks; transform along the rows; all-to-all;
// transform along the columns, two real ones as one complex. Both passes put whole lines in the
// vector lanes.
//
// The work is cut into steps that stay in the cache, so that memory sees x once and the result
// once, and each step's messages are in flight while its neighbour is computed. Ranks on one host
// send nothing: each writes into the others' buffers, which are in shared windows.
#pragma once

#include "distributed_irfft2/plan.hpp"
#include "row_supply.hpp"
#include "tasks.hpp"

namespace irfft2 {

template <class T>
class ByPairs final : public Plan {
  using Complex = std::complex<T>;
  static constexpr Index lanes = panel_lanes<T>;

 public:
  explicit ByPairs(Geometry geometry)
      : g_(std::move(geometry)),
        schedule_(g_, step_lines(g_), lanes),
        bands_(std::ssize(schedule_.bands())),
        steps_(divide_up(g_.planes, schedule_.group_planes()) * bands_),
        passes_(pass_makers<T>().passes(g_, schedule_)),
        messages_(g_.comm),
        window_(Window::if_possible(g_, columns_size(0) * Index{sizeof(T)})),
        rows_{RowSupply<T>(g_, schedule_, window_ != nullptr),
              RowSupply<T>(g_, schedule_, window_ != nullptr)},
        row_scratch_(g_.threads * 2 * lanes * g_.columns),
        columns_(window_ ? 0 : columns_size(g_.rank)) {
    if (window_) return;
    const Index lines = schedule_.group_planes() * schedule_.band_pairs();
    const Index row_size = Block<T>::row_size(g_.columns_of(0).size);
    if (g_.ranks > 1) require_mpi_count(lines * row_size * g_.ranks);
    for (Buffer<T>& buffer : outgoing_) buffer = Buffer<T>(lines * row_size * (g_.ranks - 1));
  }

  void run(const void* x, void* y) override {
    if (steps_ == 0) return;
    post_rows(static_cast<const Complex*>(x), 0);
    rows_[0].deliver(0, 1);
    for (Index step = 0; step < steps_; ++step) {
      const Index band = step % bands_;
      messages_.wait();
      rows_[step % 2].wait();  // With windows, all have then also read the last planes' columns.
      if (step + 1 < steps_) post_rows(static_cast<const Complex*>(x), step + 1);
      if (band > 0 && !window_) post_columns(step - 1);
      transform_rows(step);
      if (band + 1 < bands_) continue;
      if (window_) {
        window_->fence();
      } else {
        post_columns(step);
        messages_.wait();
      }
      transform_columns(planes_of(step), static_cast<T*>(y));
    }
  }

 private:
  // The pairs of one step.
  static Index step_lines(const Geometry& g) {
    const Index lines = step_bytes(g) / (g.width * Index{sizeof(Complex)});
    return std::max<Index>(lines / lanes, g.threads) * lanes;
  }

  [[nodiscard]] kj::Slice planes_of(Index step) const {
    const Index first = step / bands_ * schedule_.group_planes();
    return {first, std::min(schedule_.group_planes(), g_.planes - first)};
  }

  // Rank 0 has the most columns.
  [[nodiscard]] Index columns_size(int rank) const {
    return schedule_.group_planes() * divide_up(g_.height, 2) *
               Block<T>::row_size(g_.columns_of(rank).size) +
           lanes;
  }

  // What `source` makes for `target` in `band`. Without a window, `target` is this rank.
  [[nodiscard]] Block<T> block_for(int target, int source, Index band, Index planes) const {
    const kj::Slice pairs = schedule_.pairs_of(source, band);
    const kj::Slice columns = g_.columns_of(target);
    T* const all = window_ ? window_->part_of<T>(target) : columns_.data();
    return {all + pairs.begin * planes * Block<T>::row_size(columns.size), planes, pairs, columns};
  }

  void post_rows(const Complex* x, Index step) {
    rows_[step % 2].post(x, planes_of(step), schedule_.bands()[step % bands_], messages_);
  }

  void transform_rows(Index step) {
    const Block<T> own = block_for(g_.rank, g_.rank, step % bands_, planes_of(step).size);
    std::vector<Block<T>>& blocks = made_[step % 2];
    blocks.assign(g_.ranks, own);
    T* free = outgoing_[step % bands_ % 2].data();
    for (int rank = 0; rank < g_.ranks; ++rank) {
      if (window_) blocks[rank] = block_for(rank, g_.rank, step % bands_, own.planes);
      if (window_ || rank == g_.rank) continue;
      blocks[rank] = {free, own.planes, own.pairs, g_.columns_of(rank)};
      free += blocks[rank].size();
    }

    const RowSupply<T>& rows = rows_[step % 2];
    // Each task also delivers a share of the next step's rows, which it has fetched meanwhile.
    const RowSupply<T>* const next = step + 1 < steps_ ? &rows_[1 - step % 2] : nullptr;
    const Index tasks = divide_up(rows.line_count(), lanes);
    if (next && tasks == 0) next->deliver(0, 1);
    run_in_slices(g_.threads, tasks, [&](int thread, Index task) {
      std::array<Line<T>, lanes> storage;
      const auto lines =
          std::span(storage).first(std::min(lanes, rows.line_count() - task * lanes));
      rows.get_lines(task * lanes, lines, own.pairs.begin == 0,
                     &row_scratch_[thread * 2 * lanes * g_.columns]);
      Regions regions;
      if (next) next->list_delivery(task, tasks, regions);
      rows.list_rows((task + 1) * lanes, lanes, true, regions);
      if (next && task + 1 == tasks) next->list_rows(0, lanes, false, regions);
      passes_->along_rows(lines, blocks, regions.prefetcher(), thread);
      if (next) next->deliver(task, tasks);
    });
  }

  void post_columns(Index step) {
    for (int distance = 1; distance < g_.ranks; ++distance) {
      const auto [source, target] = partners_at(distance, g_);
      const Block<T> in = block_for(g_.rank, source, step % bands_, planes_of(step).size);
      messages_.receive(in.data, in.size(), source, Messages::Tag::columns);
      const Block<T>& out = made_[step % 2][target];
      messages_.send(out.data, out.size(), target, Messages::Tag::columns);
    }
  }

  void transform_columns(kj::Slice planes, T* y) {
    arrived_.clear();
    for (int source = 0; source < g_.ranks; ++source) {
      for (Index band = 0; band < bands_; ++band) {
        const Block<T> block = block_for(g_.rank, source, band, planes.size);
        if (block.pairs.size > 0) arrived_.push_back(block);
      }
    }
    plane_offsets_.resize(planes.size);
    for (Index p = 0; p < planes.size; ++p) plane_offsets_[p] = g_.y.plane_offset(planes.begin + p);
    run_in_slices(g_.threads, passes_->column_tasks(arrived_[0]), [&](int thread, Index task) {
      passes_->along_columns(task, arrived_, {y, plane_offsets_}, thread);
    });
  }

  Geometry g_;
  Schedule schedule_;
  Index bands_, steps_;
  std::unique_ptr<Passes<T>> passes_;
  Messages messages_;
  std::unique_ptr<Window> window_;  // In place of `columns_` and `outgoing_`.

  // Even and odd steps take turns with these.
  std::array<RowSupply<T>, 2> rows_;
  std::array<Buffer<T>, 2> outgoing_;
  std::array<std::vector<Block<T>>, 2> made_;

  Buffer<Complex> row_scratch_;
  Buffer<T> columns_;  // The blocks for this rank, in the order of their pairs.
  std::vector<Block<T>> arrived_;
  std::vector<Index> plane_offsets_;
};

}  // namespace irfft2

// The way for many small planes: an all-to-all gives each rank whole planes, it transforms them
// with a plane in each vector lane, and another all-to-all cuts them into columns. Messages go
// straight from x and into the result, unless those have gaps or another order.
#pragma once

#include "dense_planes.hpp"
#include "distributed_irfft2/plan.hpp"
#include "messages.hpp"
#include "passes.hpp"
#include "tasks.hpp"

namespace irfft2 {

template <class T>
class ByPlanes final : public Plan {
  using Complex = std::complex<T>;
  static constexpr Index lanes = panel_lanes<T>;

 public:
  /// A bundle of planes should fit the second-level cache, unless they are so thin that ByPairs
  /// would leave lanes or ranks idle. The fewer lanes the planes fill, the smaller they must be.
  static bool suits(const Geometry& g) {
    const double fill = std::min(static_cast<double>(g.planes) / (lanes * g.ranks), 1.0);
    const double most_points = std::min(g.height, g.width) < 8 ? 1 << 17 : 1 << 12;
    return static_cast<double>(g.height) * static_cast<double>(g.width) <=
           most_points * fill * fill * fill;
  }

  explicit ByPlanes(Geometry geometry)
      : g_(std::move(geometry)),
        share_(planes_per_step(g_)),
        x_(g_.x, g_.rows_of(g_.rank).size, g_.columns, share_ * g_.ranks),
        y_(g_.y, g_.height, g_.columns_of(g_.rank).size, share_ * g_.ranks),
        pass_(pass_makers<T>().plane_pass(g_)),
        messages_(g_.comm),
        incoming_(share_ * (g_.rows * g_.columns - x_.size())),
        outgoing_(share_ * (g_.height * g_.width - y_.size())),
        spectra_(g_.ranks),
        results_(g_.ranks) {}

  void run(const void* x, void* y) override {
    post_spectra(static_cast<const Complex*>(x), step_from(0));
    messages_.wait();
    for (kj::Slice step = step_from(0); step.size > 0; step = step_from(step.end())) {
      T* const to = y_.start_writing(static_cast<T*>(y), step);
      transform(step, to);
      post_results(step, to);
      post_spectra(static_cast<const Complex*>(x), step_from(step.end()));
      messages_.wait();
      y_.finish_writing(static_cast<T*>(y), step);
    }
  }

 private:
  // For each rank.
  static Index planes_per_step(const Geometry& g) {
    const Index plane_bytes = g.height * g.width * Index{sizeof(T)};
    const Index bundles = std::max<Index>(step_bytes(g) / 2 / (lanes * plane_bytes), g.threads);
    return std::min(bundles, divide_up(g.planes, lanes * g.ranks)) * lanes;
  }

  [[nodiscard]] kj::Slice step_from(Index plane) const {
    return {plane, std::min(share_ * g_.ranks, g_.planes - plane)};
  }
  // The planes that `rank` transforms, counted from the step's first. A bundle takes as long
  // however few lanes it fills, so none is split.
  [[nodiscard]] kj::Slice share_of(int rank, kj::Slice step) const {
    const kj::Slice bundles = kj::slice_of(divide_up(step.size, lanes), rank, g_.ranks);
    const Index begin = std::min(bundles.begin * lanes, step.size);
    return {begin, std::min(bundles.end() * lanes, step.size) - begin};
  }

  void post_spectra(const Complex* x, kj::Slice step) {
    const Complex* const held = x_.read(x, step);
    const kj::Slice own = share_of(g_.rank, step);
    spectra_[g_.rank] = held + own.begin * x_.size();
    Complex* free = incoming_.data();
    for (int distance = 1; distance < g_.ranks; ++distance) {
      const auto [source, target] = partners_at(distance, g_);
      const Index count = own.size * g_.rows_of(source).size * g_.columns;
      messages_.receive(free, count, source, Messages::Tag::rows);
      spectra_[source] = std::exchange(free, free + count);
      const kj::Slice theirs = share_of(target, step);
      messages_.send(held + theirs.begin * x_.size(), theirs.size * x_.size(), target,
                     Messages::Tag::rows);
    }
  }

  void transform(kj::Slice step, T* to) {
    const kj::Slice own = share_of(g_.rank, step);
    T* free = outgoing_.data();
    for (int rank = 0; rank < g_.ranks; ++rank) {
      results_[rank] = rank == g_.rank ? to + own.begin * y_.size() : free;
      if (rank != g_.rank) free += own.size * g_.height * g_.columns_of(rank).size;
    }
    run_in_slices(g_.threads, divide_up(own.size, lanes), [&](int thread, Index task) {
      pass_->run({task * lanes, std::min(lanes, own.size - task * lanes)}, spectra_, results_,
                 thread);
    });
  }

  void post_results(kj::Slice step, T* to) {
    const Index own = share_of(g_.rank, step).size;
    for (int distance = 1; distance < g_.ranks; ++distance) {
      const auto [source, target] = partners_at(distance, g_);
      const kj::Slice theirs = share_of(source, step);
      messages_.receive(to + theirs.begin * y_.size(), theirs.size * y_.size(), source,
                        Messages::Tag::columns);
      messages_.send(results_[target], own * g_.height * g_.columns_of(target).size, target,
                     Messages::Tag::columns);
    }
  }

  Geometry g_;
  Index share_;  // The most planes that a rank transforms in a step.
  DensePlanes<Complex> x_;
  DensePlanes<T> y_;
  std::unique_ptr<PlanePass<T>> pass_;
  Messages messages_;
  Buffer<Complex> incoming_;
  Buffer<T> outgoing_;
  // By rank: its rows and its columns of this rank's planes.
  std::vector<const Complex*> spectra_;
  std::vector<T*> results_;
};

}  // namespace irfft2

// Compiles the passes for each instruction set, and picks the best that this CPU has.
#if defined(__GNUC__) && !defined(__clang__)
// GCC then orders the butterflies for fewer live vectors, and spills less.
#pragma GCC optimize("schedule-insns", "sched-pressure")
#endif

#include "passes.hpp"

#include "distributed_irfft2/plan.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "distributed_irfft2/cpu/passes.cpp"
#include <hwy/foreach_target.h>
// Each target's pass over this file starts here.
#include <hwy/highway.h>

#include "columns-inl.hpp"
#include "lone_passes-inl.hpp"
#include "planes-inl.hpp"
#include "real_rows-inl.hpp"
#include "rows-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace irfft2::HWY_NAMESPACE {

template <class T, class Rows, class Columns>
class VectorPasses final : public Passes<T> {
 public:
  explicit VectorPasses(const Geometry& geometry)
      : rows_(geometry),
        columns_(geometry),
        places_(std::max(rows_.places(), columns_.places())),
        work_(places_ * geometry.threads) {}

  void along_rows(std::span<const Line<T>> lines, std::span<const Block<T>> blocks,
                  Prefetcher prefetcher, int thread) const override {
    rows_.run(lines, blocks, prefetcher, &work_[thread * places_]);
  }

  [[nodiscard]] Index column_tasks(const Block<T>& block) const override {
    return columns_.tasks(block);
  }

  void along_columns(Index task, std::span<const Block<T>> blocks, const Result<T>& result,
                     int thread) const override {
    columns_.run(task, blocks, result, &work_[thread * places_]);
  }

 private:
  Rows rows_;
  Columns columns_;
  Index places_;
  Buffer<Element<T>> work_;
};

// A lone line costs up to twice its share of a full vector of them, unless it takes a convolution.
template <class T>
bool go_alone(Index lines, Index length) {
  const Index most_lines = has_large_prime(length) ? lanes<T> - 1 : lanes<T> / 2;
  return lines <= most_lines && length >= LoneFft<T>::shortest;
}

template <class T, class Rows>
std::unique_ptr<Passes<T>> choose_column_pass(const Geometry& g, const Schedule& schedule) {
  if (go_alone<T>(schedule.group_planes() * divide_up(g.columns_of(g.rank).size, 2), g.height)) {
    return std::make_unique<VectorPasses<T, Rows, LoneColumnPass<T>>>(g);
  }
  return std::make_unique<VectorPasses<T, Rows, ColumnPass<T>>>(g);
}

template <class T>
std::unique_ptr<Passes<T>> choose_passes(const Geometry& g, const Schedule& schedule) {
  return go_alone<T>(schedule.group_planes() * schedule.band_pairs(), g.width)
             ? choose_column_pass<T, LoneRowPass<T>>(g, schedule)
             : choose_column_pass<T, RowPass<T>>(g, schedule);
}

template <class Interface, class Pass>
std::unique_ptr<Interface> make_pass(const Geometry& geometry) {
  return std::make_unique<Pass>(geometry);
}

template <class T>
constexpr PassMakers<T> makers{choose_passes<T>, make_pass<PlanePass<T>, VectorPlanePass<T>>,
                               make_pass<RealRowPass<T>, VectorRealRowPass<T>>};

PassMakers<float> float_makers() { return makers<float>; }
PassMakers<double> double_makers() { return makers<double>; }

}  // namespace irfft2::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace irfft2 {

HWY_EXPORT(float_makers);
HWY_EXPORT(double_makers);

template <>
PassMakers<float> pass_makers() {
  return HWY_DYNAMIC_DISPATCH(float_makers)();
}
template <>
PassMakers<double> pass_makers() {
  return HWY_DYNAMIC_DISPATCH(double_makers)();
}

}  // namespace irfft2
#endif

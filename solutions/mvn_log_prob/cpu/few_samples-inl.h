// Very few samples to each large scale_tril: vectors run along the matrix's rows or down its
// columns, whichever is contiguous. Reading the matrices bounds it.
#if defined(KJUDGE_MVN_FEW_SAMPLES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef KJUDGE_MVN_FEW_SAMPLES_INL_H
#undef KJUDGE_MVN_FEW_SAMPLES_INL_H
#else
#define KJUDGE_MVN_FEW_SAMPLES_INL_H
#endif

#include <utility>

#include "normaliser-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mvn::HWY_NAMESPACE {

template <class T>
class FewSamples final : public Kernel<T> {
 public:
  explicit FewSamples(Plan plan) : plan_(std::move(plan)) {
    for (int thread = 0; thread < plan_.threads; ++thread) scratch_.push_back(zeros<T>(plan_.n));
  }

  void run(const Data<T>& data) override {
    const Index samples = plan_.samples.count();
    const Index count = plan_.matrices.count() * samples;
    const Index tasks = std::min(plan_.tasks, count);
    kj::for_each_task(plan_.threads, tasks, [&](int thread, Index task) {
      for (Index o = count * task / tasks; o < count * (task + 1) / tasks; ++o) {
        run_one(data.at(plan_.matrices.at(o / samples) + plan_.samples.at(o % samples)),
                scratch_[thread].get());
      }
    });
  }

 private:
  HWY_NOINLINE void run_one(const Data<T> data, T* HWY_RESTRICT z) const {
    const Index n = plan_.n;
    const Index diagonal_step = plan_.row_step + plan_.column_step;
    // First, because its loads overlap and bring in a part of every row.
    const T constant =
        normaliser<T>(plan_, [&](Index i) { return data.matrix[i * diagonal_step]; });
    for (Index i = 0; i < n; ++i)
      z[i] = data.value[i * plan_.value_step] - data.loc[i * plan_.loc_step];

    T distance = 0;
    for (Index i = 0; i < n; ++i) {
      const T* diagonal = data.matrix + i * diagonal_step;
      if (plan_.row_step == 1) {
        z[i] /= *diagonal;
        subtract_multiple(diagonal + 1, z[i], n - i - 1, z + i + 1);
      } else {
        z[i] = (z[i] - dot(data.matrix + i * plan_.row_step, plan_.column_step, z, i)) / *diagonal;
      }
      distance += z[i] * z[i];
    }
    *data.out = constant - distance / 2;
  }

  // Counts from the end, so that every call loads the vectors that the one before it stored.
  static HWY_INLINE void subtract_multiple(const T* column, T weight, Index count, T* z) {
    const Tag<T> d;
    Index k = 0;
    for (; k < count % lanes<T>; ++k) z[k] -= weight * column[k];
    for (; k < count; k += lanes<T>) {
      hn::StoreU(hn::NegMulAdd(hn::Set(d, weight), hn::LoadU(d, column + k), hn::LoadU(d, z + k)),
                 d, z + k);
    }
  }

  // The newest entries of z come last and one by one, so the rest need not wait for them.
  static HWY_INLINE T dot(const T* row, Index step, const T* z, Index count) {
    const Tag<T> d;
    const Index in_vectors = step == 1 ? (count - 2) / lanes<T> * lanes<T> : 0;
    auto even = hn::Zero(d);
    auto odd = hn::Zero(d);
    Index k = 0;
    for (; k < in_vectors; k += lanes<T>) {
      const auto sum = hn::MulAdd(hn::LoadU(d, row + k), hn::Load(d, z + k), even);
      even = odd;
      odd = sum;
    }
    T sum = hn::GetLane(hn::SumOfLanes(d, hn::Add(even, odd)));
    for (; k < count; ++k) sum += row[k * step] * z[k];
    return sum;
  }

  Plan plan_;
  std::vector<Buffer<T>> scratch_;
};

}  // namespace mvn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

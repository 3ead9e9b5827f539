// Many small matrices with few samples each: a matrix in each lane, factored and solved by the
// textbook loops. Reading the matrices bounds it.
#if defined(KJUDGE_MVN_MANY_MATRICES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef KJUDGE_MVN_MANY_MATRICES_INL_H
#undef KJUDGE_MVN_MANY_MATRICES_INL_H
#else
#define KJUDGE_MVN_MANY_MATRICES_INL_H
#endif

#include <utility>

#include "normaliser-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mvn::HWY_NAMESPACE {

template <class T>
class ManyMatrices final : public Kernel<T> {
 public:
  explicit ManyMatrices(Plan plan) : plan_(std::move(plan)) {
    for (int thread = 0; thread < plan_.threads; ++thread) {
      scratch_.push_back(zeros<T>((plan_.n + 3) * plan_.n * lanes<T>));
    }
  }

  void run(const Data<T>& data) override {
    const Index count = plan_.matrices.count();
    const Index vectors = divide_up(count, lanes<T>);
    const Index tasks = std::min(plan_.tasks, vectors);
    kj::for_each_task(plan_.threads, tasks, [&](int thread, Index task) {
      run_range(data, vectors * task / tasks * lanes<T>,
                std::min(vectors * (task + 1) / tasks * lanes<T>, count), scratch_[thread].get());
    });
  }

 private:
  // One vector for each entry of an n × n matrix, in row-major order.
  struct Square {
    T* entries;
    Index n;

    [[nodiscard]] HWY_INLINE T* at(Index i, Index j) const {
      return entries + (i * n + j) * lanes<T>;
    }
    HWY_INLINE Vec<T> operator()(Index i, Index j) const { return hn::Load(Tag<T>(), at(i, j)); }
  };

  HWY_NOINLINE void run_range(const Data<T> data, Index begin, Index end, T* scratch) const {
    const Tag<T> d;
    const Index n = plan_.n;
    const Square l{scratch, n};
    T* scale = l.at(n, 0);
    T* z = l.at(n + 1, 0);
    T* loc = l.at(n + 2, 0);
    const Index matrices_ahead = std::max<Index>(lanes<T>, 4096 / sizeof(T) / (n * n));
    const Offsets ahead = plan_.matrices.inner().step * matrices_ahead;

    Cursor cursor(plan_.matrices, begin);
    Bundle<T> bundle;
    for (Index first = begin; first < end; first += lanes<T>) {
      bundle.take(cursor, end);
      const Data<T> start = data.at(bundle.base);
      load_triangles(start.matrix, bundle.matrix, ahead.matrix, l);
      if (plan_.param == Param::scale_tril) {
        for (Index i = 0; i < n; ++i)
          hn::Store(hn::Div(hn::Set(d, 1), l(i, i)), d, scale + i * lanes<T>);
      } else {
        cholesky(l, scale);
      }
      const auto normaliser = normalisers(plan_, l.at(0, 0), (n + 1) * lanes<T>);

      Index loaded_loc = -1;
      for (Index s = 0; s < plan_.samples.count(); ++s) {
        const Offsets offsets = s == 0 ? Offsets{} : plan_.samples.at(s);
        const Data<T> sample = start.at(offsets);
        prefetch(sample.value, ahead.value, n * lanes<T>);
        gather(sample.value, bundle.value, plan_.value_step, n, z, lanes<T>);
        if (std::exchange(loaded_loc, offsets.loc) != offsets.loc) {
          prefetch(sample.loc, ahead.loc, n * lanes<T>);
          gather(sample.loc, bundle.loc, plan_.loc_step, n, loc, lanes<T>);
        }
        subtract(loc, n * lanes<T>, z);
        const auto distance = plan_.param == Param::precision ? multiply(l, z) : solve(l, scale, z);
        bundle.store(log_prob(normaliser, distance), sample.out);
      }
    }
  }

  // Reads along rows or down columns, whichever is contiguous, and in whole blocks.
  HWY_INLINE void load_triangles(const T* matrix, const Index* offsets, Index ahead,
                                 Square l) const {
    const Index n = l.n;
    const Index row_step = plan_.row_step;
    const Index column_step = plan_.column_step;
    for (Index i = 0; i < n; ++i) {
      prefetch(matrix, ahead + i * n * lanes<T>, n * lanes<T>);
      if (row_step == 1) {
        const Index count = std::min(round_up(n - i, block_lanes<T>), n);
        gather(matrix + i * column_step + n - count, offsets, 1, count, l.at(n - count, i),
               n * lanes<T>);
      } else {
        const Index count = std::min(round_up(i + 1, block_lanes<T>), n);
        gather(matrix + i * row_step, offsets, column_step, count, l.at(i, 0), lanes<T>);
      }
    }
  }

  // Column by column, so that the sums of one column do not wait for each other.
  static HWY_NOINLINE void cholesky(Square l, T* scale) {
    const Tag<T> d;
    for (Index j = 0; j < l.n; ++j) {
      auto pivot = l(j, j);
      for (Index k = 0; k < j; ++k) pivot = hn::NegMulAdd(l(j, k), l(j, k), pivot);
      const auto root = hn::Sqrt(pivot);
      const auto reciprocal = hn::Div(hn::Set(d, 1), root);
      hn::Store(root, d, l.at(j, j));
      hn::Store(reciprocal, d, scale + j * lanes<T>);
      for (Index i = j + 1; i < l.n; i += 2) {
        const Index next = std::min(i + 1, l.n - 1);
        auto upper = l(i, j);
        auto lower = l(next, j);
        for (Index k = 0; k < j; ++k) {
          upper = hn::NegMulAdd(l(i, k), l(j, k), upper);
          lower = hn::NegMulAdd(l(next, k), l(j, k), lower);
        }
        hn::Store(hn::Mul(upper, reciprocal), d, l.at(i, j));
        hn::Store(hn::Mul(lower, reciprocal), d, l.at(next, j));
      }
    }
  }

  // ‖L⁻¹ z‖², overwriting z.
  static HWY_INLINE Vec<T> solve(Square l, const T* scale, T* z) {
    const Tag<T> d;
    auto distance = hn::Zero(d);
    for (Index i = 0; i < l.n; ++i) {
      auto sum = hn::Load(d, z + i * lanes<T>);
      for (Index k = 0; k < i; ++k)
        sum = hn::NegMulAdd(l(i, k), hn::Load(d, z + k * lanes<T>), sum);
      sum = hn::Mul(sum, hn::Load(d, scale + i * lanes<T>));
      hn::Store(sum, d, z + i * lanes<T>);
      distance = hn::MulAdd(sum, sum, distance);
    }
    return distance;
  }

  // ‖Rᵀ z‖², where R Rᵀ is the precision.
  static HWY_INLINE Vec<T> multiply(Square r, const T* z) {
    const Tag<T> d;
    auto distance = hn::Zero(d);
    for (Index j = 0; j < r.n; ++j) {
      auto sum = hn::Zero(d);
      for (Index i = j; i < r.n; ++i) sum = hn::MulAdd(r(i, j), hn::Load(d, z + i * lanes<T>), sum);
      distance = hn::MulAdd(sum, sum, distance);
    }
    return distance;
  }

  Plan plan_;
  std::vector<Buffer<T>> scratch_;
};

}  // namespace mvn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

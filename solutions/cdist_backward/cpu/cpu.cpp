// cdist_backward on the CPU. Every term is formed from its own difference, so nothing cancels,
// but for the rows at p = 2 where the matrix form provably does not either (matrix_proof-inl.hpp).
//
// With many coordinates the multiply-adds are the limit (wide-inl.hpp), and with few it is reading
// grad and dist (narrow-inl.hpp). Both take the division or root out of the loop over coordinates
// (norms-inl.hpp), make both gradients in one pass, and fetch ahead while they compute.
#include <omp.h>

#include <algorithm>
#include <kjudge/solution.hpp>
#include <limits>
#include <variant>
#include <vector>

#include "common/threads.hpp"
#include "matrix_room.hpp"
#include "plan.hpp"
#include "scalar.hpp"

namespace cdist {
namespace {

/// A tensor as a row-major sequence of matrices, broadcast to the batch shape.
template <class T>
class Batches {
 public:
  Batches() = default;
  Batches(const kj::Tensor& tensor, kj::Dims batch_shape)
      : first_{tensor.view<T>().data, tensor.size(-2), tensor.size(-1), tensor.stride(-2),
               tensor.size(-1) == 1 ? 1 : tensor.stride(-1)} {
    const std::size_t missing = batch_shape.size() + 2 - tensor.rank();
    for (std::size_t d = 0; d < batch_shape.size(); ++d) {
      const bool is_shared = d < missing || tensor.shape[d - missing] == 1;
      shape_.push_back(batch_shape[d]);
      strides_.push_back(is_shared ? 0 : tensor.strides[d - missing]);
    }
  }

  void point_at(const kj::Tensor& tensor) { first_.data = static_cast<T*>(tensor.data); }
  Matrix<T> operator[](Index batch) const {
    Matrix<T> matrix = first_;
    if (matrix.data != nullptr) matrix.data += kj::offset_of_index(batch, shape_, strides_);
    return matrix;
  }

 private:
  Matrix<T> first_;
  kj::Shape shape_, strides_;
};

template <class T>
class Solver {
 public:
  explicit Solver(const kj::Call& call) : p_(call.real("p")), both_(call.output_count() == 2) {
    const kj::Tensor grad = call.input(0);
    const kj::Dims batch_shape = grad.shape.first(grad.rank() - 2);
    sizes_ = {kj::element_count(batch_shape), grad.size(-2), grad.size(-1), call.input(1).size(-1)};
    has_terms_ = p_ != 0 && grad.count() > 0 && sizes_.m > 0;
    if (!has_terms_) return;
    for (int n = 0; n < 4; ++n) inputs_[n] = {call.input(n), batch_shape};
    for (int n = 0; n < call.output_count(); ++n) outputs_[n] = {call.output(n), batch_shape};

    const Norm norm = norm_of(p_);
    const Kernels<T> kernels = kernels_for<T>(norm, both_);
    attempts_ = {kernels};
    if (norm == Norm::whole || norm == Norm::half_odd)
      attempts_.push_back(kernels_for<T>(Norm::general, both_));
    plan_ = plan_for(sizes_, norm, both_, kernels, call.threads());
    if (plan_.needs_copies) copies_.resize((plan_.parts - 1) * shared_count());
    const auto exponent = static_cast<T>(std::min<double>(p_ - 1, std::numeric_limits<T>::max()));
    for (int n = 0; n < plan_.threads && plan_.strategy != Strategy::scalar; ++n) {
      walks_.emplace_back(kernels, plan_.strategy, exponent, both_, sizes_.r1, sizes_.r2,
                          plan_.chunk);
    }
    if (kernels.matrix_form != nullptr && MatrixRoom<T>::suits(sizes_.r1, sizes_.r2, sizes_.m))
      rooms_.resize(plan_.threads);
  }

  void run(const kj::Call& call) {
    if (!has_terms_) {
      for (int n = 0; n < call.output_count(); ++n) {
        std::fill_n(call.output(n).view<T>().data, call.output(n).count(), T{0});
      }
      return;
    }
    for (int n = 0; n < 4; ++n) inputs_[n].point_at(call.input(n));
    for (int n = 0; n < call.output_count(); ++n) outputs_[n].point_at(call.output(n));
    kj::Shares boxes(sizes_.batches * plan_.parts * plan_.chunks, plan_.threads);
    if (plan_.threads == 1) {
      solve_boxes(0, boxes);
      return;
    }
#pragma omp parallel num_threads(plan_.threads)
    {
      solve_boxes(omp_get_thread_num(), boxes);
      if (!copies_.empty()) {
#pragma omp barrier
        add_copies(Range{0, shared_count()}.piece(omp_get_thread_num(), omp_get_num_threads()));
      }
    }
  }

 private:
  /// The size of the gradient that the parts share.
  [[nodiscard]] Index shared_count() const {
    return sizes_.batches * (plan_.splits_x2 ? sizes_.r1 : sizes_.r2) * sizes_.m;
  }

  Operands<T> box(Index number) {
    const Index per_batch = plan_.parts * plan_.chunks;
    const Index batch = per_batch == 1 ? number : number / per_batch;
    Operands<T> whole{inputs_[0][batch], inputs_[1][batch],  inputs_[2][batch],
                      inputs_[3][batch], outputs_[0][batch], outputs_[1][batch]};
    if (per_batch == 1) return whole;

    const Index part = number % per_batch / plan_.chunks;
    if (part > 0 && plan_.needs_copies) {
      Matrix<T>& shared = plan_.splits_x2 ? whole.grad_x1 : whole.grad_x2;
      shared.data = &copies_[(part - 1) * shared_count() + batch * shared.rows * sizes_.m];
    }
    const Range i{0, sizes_.r1};
    const Range j{0, sizes_.r2};
    const Index first = number % plan_.chunks * plan_.chunk;
    const Range k{first, std::min(plan_.chunk, sizes_.m - first)};
    return plan_.splits_x2 ? whole.cut(i, j.piece(part, plan_.parts), k)
                           : whole.cut(i.piece(part, plan_.parts), j, k);
  }

  void solve_boxes(int thread, kj::Shares& boxes) {
    boxes.take_runs([&](Index begin, Index end) {
      Operands<T> next = box(begin);
      for (Index n = begin + 1; n <= end; ++n) {
        const Operands<T> current = next;
        if (n < end) next = box(n);
        if (!rooms_.empty() && attempts_[0].matrix_form(current, rooms_[thread])) continue;
        const auto solves = [&](const Kernels<T>& kernels) {
          return walks_[thread].solve(kernels, current, n < end ? &next : nullptr);
        };
        if (walks_.empty() || std::ranges::none_of(attempts_, solves)) solve_scalar(current, p_);
      }
    });
  }

  void add_copies(Range range) {
    T* total = outputs_[plan_.splits_x2 ? 0 : 1][0].data + range.begin;
    for (Index part = 1; part < plan_.parts; ++part) {
      const T* copy = copies_.data() + (part - 1) * shared_count() + range.begin;
      for (Index n = 0; n < range.size; ++n) total[n] += copy[n];
    }
  }

  double p_;
  bool both_;
  bool has_terms_ = false;
  Sizes sizes_{};
  Plan plan_;
  std::vector<Kernels<T>> attempts_;  ///< Each is tried where the one before leaves the range.
  std::array<Batches<const T>, 4> inputs_;
  std::array<Batches<T>, 2> outputs_;
  std::vector<T> copies_;
  std::vector<Blocked<T>> walks_;     ///< One for each thread.
  std::vector<MatrixRoom<T>> rooms_;  ///< Likewise, if the matrix form may serve.
};

using State = std::variant<Solver<float>, Solver<double>>;

}  // namespace
}  // namespace cdist

int kj_prepare(kj_call* raw) {
  return kj::prepare(raw, [](const kj::Call& call) {
    return kj::dispatch(kj::float_types, call.input(0).dtype, [&]<class T>() {
      return std::make_unique<cdist::State>(std::in_place_type<cdist::Solver<T>>, call);
    });
  });
}

int kj_run(const kj_call* raw) {
  return kj::guarded(raw, [](const kj::Call& call) {
    std::visit([&](auto& solver) { solver.run(call); }, call.state<cdist::State>());
  });
}

void kj_release(kj_call* raw) { kj::release<cdist::State>(raw); }

// cdist_backward on a GPU. Every term is formed from its own difference, so nothing cancels.
//
// With many coordinates the arithmetic units are the limit (wide.cuh), and with few it is reading
// grad and dist (narrow.cuh). Both take the division or root out of the loop over coordinates
// (norms.cuh), and split long sums until the GPU is full (parts.cuh).
#include "common/cuda/by_float_type.cuh"
#include "direct.cuh"
#include "parts.cuh"
#include "plan.cuh"

namespace cdist {
namespace {

using kj::cuda::launch;
using kj::cuda::launch_each;

/// The elements of all tensors, counting once those that strides repeat.
Index footprint(const kj::Call& call) {
  Index total = 0;
  for (int n = 0; n < call.output_count(); ++n) total += call.output(n).count();
  for (int n = 0; n < call.input_count(); ++n) {
    const kj::Tensor input = call.input(n);
    Index span = 1;
    for (std::size_t d = 0; d < input.rank(); ++d) span += (input.shape[d] - 1) * input.strides[d];
    total += std::min(span, input.count());
  }
  return total;
}

template <class T>
class Solver {
 public:
  explicit Solver(const kj::Call& call) : batches_(batch_axes(call), kj::cuda::stream_of(call)) {
    if (!has_terms(call)) return;
    kj::cuda::allow_shared_bytes(wide_sums<T>, sizeof(Panel<T>));
    const Room room{.blocks = 4 * multiprocessors_,
                    .scratch = footprint(call) / call.output_count()};
    plan_ = plan_for(sides_of(call), call.output_count(), room);
    for (int n = 0; n < 2; ++n) copies_[n] = kj::cuda::Buffer<T>(plan_.sides[n].scratch);
  }

  void run(const kj::Call& call) const {
    if (!has_terms(call)) return clear_outputs(call);
    const cudaStream_t stream = kj::cuda::stream_of(call);
    std::array<Side<T>, 2> sides = sides_of(call);
    for (int n = 0; n < 2; ++n) {
      sides[n].parts = plan_.sides[n].parts;
      sides[n].copies = copies_[n].get();
    }
    if (plan_.sides[0].strategy == Strategy::narrow) {
      const Index tasks = sides[0].batches.count * sides[0].parts * sides[1].parts;
      launch_each(narrow_sums<T>, {tasks, narrow_threads, stream}, sides[plan_.by_row],
                  sides[1 - plan_.by_row], plan_.rows_per_part);
    }
    for (int n = 0; n < call.output_count(); ++n) {
      const SidePlan& plan = plan_.sides[n];
      if (plan.strategy == Strategy::direct) {
        const Index tasks = ceil_div(sides[n].count(), direct_threads);
        launch(direct_sums<T>, {grid(tasks), direct_threads, stream}, sides[n]);
      } else if (plan.strategy == Strategy::wide) {
        launch_each(wide_sums<T>, {plan.wide.tasks, wide_threads, stream, sizeof(Panel<T>)},
                    sides[n], plan.wide);
      }
      if (plan.parts > 1) {
        int width = adding_threads;
        while (width > least_adding_width && plan.parts * width > 8 * adding_threads) width /= 2;
        const Index tasks = ceil_div(sides[n].count(), width);
        launch(add_parts<T>, {grid(tasks), adding_threads, stream}, sides[n], width);
      }
    }
  }

 private:
  std::array<Side<T>, 2> sides_of(const kj::Call& call) const {
    return {side_of<T>(call, batches_.walk(), 0), side_of<T>(call, batches_.walk(), 1)};
  }

  /// Blocks loop over the tasks. Several waves of them even out the load.
  Index grid(Index tasks) const { return std::min(tasks, 32 * multiprocessors_); }

  Index multiprocessors_ = kj::cuda::multiprocessor_count();
  kj::cuda::WalkTable<4> batches_;
  Plan plan_;
  std::array<kj::cuda::Buffer<T>, 2> copies_;
};

using State = kj::cuda::ByFloatType<Solver>;

}  // namespace
}  // namespace cdist

int kj_prepare(kj_call* raw) { return kj::prepare(raw, cdist::State::prepare); }
int kj_run(const kj_call* raw) { return kj::guarded(raw, cdist::State::run); }
void kj_release(kj_call* raw) { kj::release<cdist::State>(raw); }

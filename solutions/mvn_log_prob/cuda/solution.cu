// mvn_log_prob on a GPU. A sample costs n² operations for n elements read, so memory bounds it up
// to about n = 32 and the FMA units beyond. Either way a sample is read once, and centred, solved
// and squared by one kernel. Each distinct matrix is factored first (factor.cuh), unless that
// kernel can do it in shared memory.
#include <algorithm>
#include <bit>

#include "common/cuda/by_float_type.cuh"
#include "factor.cuh"
#include "few_samples.cuh"
#include "short_events.cuh"
#include "tiled.cuh"

namespace mvn {
namespace {

using kj::cuda::allow_shared_bytes;
using kj::cuda::Buffer;
using kj::cuda::ceil_div;
using kj::cuda::launch;

enum class Strategy : std::uint8_t { short_events, few_samples, tiled };

/// With few_samples' static share, this stays within the 48 KiB that need no opting in.
constexpr Index most_passed_bytes = 32 * 1024;

template <class T>
class Solver {
 public:
  explicit Solver(const kj::Call& call)
      : batches_(call),
        n_(call.input(0).size(-1)),
        matrices_(batches_.matrices().count),
        samples_(batches_.samples().count),
        strategy_(choose()) {
    if (call.output(0).count() == 0) return;
    if (param_of(call) != Param::scale_tril && strategy_ != Strategy::short_events) {
      factors_ = Buffer<T>(matrices_ * n_ * n_);
    }
    if (strategy_ == Strategy::tiled) plan_tiled();
    if (strategy_ == Strategy::short_events) {
      with_band([]<int rows>(std::integral_constant<int, rows>) {
        allow_shared_bytes(short_events<T, rows>, most_short_bytes);
      });
    }
  }

  void run(const kj::Call& call) const {
    if (call.output(0).count() == 0) return;
    const cudaStream_t stream = kj::cuda::stream_of(call);
    Operands<T> in = batches_.operands<T>(call);
    in.factors = factors_.get();
    for (Index column = 0; in.factors != nullptr && column < n_; column += tile_size) {
      const Index tiles = ceil_div(n_ - column, tile_size);
      launch(factor_column<T>, {grid(matrices_ * tiles), factor_threads, stream}, in, column,
             tiles);
    }
    switch (strategy_) {
      case Strategy::short_events: return run_short_events(in, stream);
      case Strategy::few_samples: return run_few_samples(in, stream);
      case Strategy::tiled: return run_tiled(in, stream);
    }
  }

 private:
  /// Blocks loop over the tasks. Several waves of them even out the load.
  Index grid(Index tasks) const { return std::min(tasks, 64 * multiprocessors_); }

  Index passed_quads() const { return ceil_div(n_, tile_size) * tile_size / 4; }
  Index passed_bytes() const { return samples_ * passed_quads() * Index{sizeof(Quad<T>)}; }

  Strategy choose() const {
    const bool has_few = samples_ <= most_few_samples;
    if (n_ <= (has_few ? tallest_band : longest_short_event)) return Strategy::short_events;
    // A block for each of a few large matrices would read them at a small part of the GPU's rate.
    const bool wants_chains = n_ > 4 * tiled_rows && matrices_ < multiprocessors_;
    return has_few && !wants_chains && passed_bytes() <= most_passed_bytes ? Strategy::few_samples
                                                                           : Strategy::tiled;
  }

  template <class Body>
  void with_band(const Body& body) const {
    if (n_ <= 4) return body(std::integral_constant<int, 4>());
    if (n_ <= 8) return body(std::integral_constant<int, 8>());
    body(std::integral_constant<int, tallest_band>());
  }

  void run_short_events(const Operands<T>& in, cudaStream_t stream) const {
    with_band([&]<int rows>(std::integral_constant<int, rows>) {
      const ShortPlan plan = plan_short_events<T, rows>(in, batches_, multiprocessors_);
      const Index tasks = ceil_div(matrices_, plan.matrices) * plan.sharers;
      kj::cuda::launch_each(short_events<T, rows>,
                            {tasks, plan.threads, stream, sizeof(T) * plan.elements()}, in, plan);
    });
  }

  void run_few_samples(const Operands<T>& in, cudaStream_t stream) const {
    // Up to here nearly all the work is on the diagonal tiles, and takes a warp for each sample.
    const int threads = n_ <= 2 * tile_size
                            ? 32 * static_cast<int>(std::bit_ceil(static_cast<unsigned>(samples_)))
                            : most_few_threads;
    const auto bytes = static_cast<std::size_t>(passed_bytes());
    launch(few_samples<T>, {grid(matrices_), threads, stream, bytes}, in, passed_quads());
  }

  Index tiled_groups() const { return ceil_div(samples_, tiled_samples); }
  Index tiled_tiles() const { return ceil_div(n_, tiled_rows); }
  Index tiled_slots() const { return std::min(matrices_ * tiled_groups(), 6 * multiprocessors_); }

  void plan_tiled() {
    allow_shared_bytes(tiled_events<T>, sizeof(TiledMemory<T>));
    const Index slots = tiled_slots();
    passed_ = Buffer<T>(slots * tiled_tiles() * tiled_samples * tiled_rows);
    if (slots >= 2 * multiprocessors_ || tiled_tiles() <= 2) return;
    progress_ = Buffer<int>(slots + 1);
    totals_ = Buffer<Totals<T>>(slots * tiled_samples);
  }

  void run_tiled(const Operands<T>& in, cudaStream_t stream) const {
    const TiledPlan<T> plan{tiled_groups(), static_cast<int>(tiled_tiles()), passed_.get(),
                            progress_.get(), totals_.get()};
    Index blocks = tiled_slots();
    if (plan.progress != nullptr) {
      KJ_CUDA_CHECK(cudaMemsetAsync(plan.progress, 0, (blocks + 1) * sizeof(int), stream));
      blocks *= plan.tiles;
    }
    launch(tiled_events<T>, {blocks, tiled_threads, stream, sizeof(TiledMemory<T>)}, in, plan);
  }

  Index multiprocessors_ = kj::cuda::multiprocessor_count();
  Batches batches_;
  Index n_, matrices_, samples_;
  Strategy strategy_;
  Buffer<T> factors_, passed_;
  Buffer<int> progress_;
  Buffer<Totals<T>> totals_;
};

using State = kj::cuda::ByFloatType<Solver>;

}  // namespace
}  // namespace mvn

int kj_prepare(kj_call* raw) { return kj::prepare(raw, mvn::State::prepare); }
int kj_run(const kj_call* raw) { return kj::guarded(raw, mvn::State::run); }
void kj_release(kj_call* raw) { kj::release<mvn::State>(raw); }

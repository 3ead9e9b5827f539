// The plain kernel: a thread for each output scans its elements one by one. Few outputs leave the
// GPU idle, and threads that follow rows read far apart.
#include "common/cuda/launch.cuh"
#include "common/cuda/walk.cuh"
#include "cuda/keys.cuh"

namespace argmin {
namespace {

using Walk = kj::cuda::Walk<1>;

constexpr int block_threads = 256;

template <class Bits>
__global__ void scan_lines(const Bits* x, Order<Bits> order, Walk kept, Walk reduced,
                           Index* output) {
  const Index threads = Index{gridDim.x} * block_threads;
  for (Index n = Index{blockIdx.x} * block_threads + threadIdx.x; n < kept.count; n += threads) {
    const Bits* line = x + kept.at(n)[0];
    Key<Bits> least = order(line[0]);
    Index position = 0;
    for (Index i = 1; i < reduced.count; ++i) {
      const Key<Bits> key = order(line[reduced.at(i)[0]]);
      if (key < least) {
        least = key;
        position = i;
      }
    }
    output[n] = position;
  }
}

kj::cuda::Axes<1> axes(const kj::Call& call, bool reduced) {
  const kj::Tensor x = call.input(0);
  const std::optional<Index> dim = call.optional_integer("dim");
  kj::cuda::Axes<1> chosen;
  for (std::size_t d = x.rank(); d-- > 0;) {
    const bool is_reduced = !dim || d == kj::wrap_dim(*dim, x.rank());
    if (is_reduced == reduced) chosen.push_back({x.shape[d], {x.strides[d]}});
  }
  return chosen;
}

struct State {
  explicit State(const kj::Call& call)
      : kept(axes(call, false), kj::cuda::stream_of(call)),
        reduced(axes(call, true), kj::cuda::stream_of(call)) {}

  kj::cuda::WalkTable<1> kept;
  kj::cuda::WalkTable<1> reduced;
};

std::unique_ptr<State> prepare(const kj::Call& call) {
  if (call.input(0).count() >> 26 > call.output(0).count())
    throw kj::Unsupported("one thread would take minutes over a line this long");
  return std::make_unique<State>(call);
}

void run(const kj::Call& call) {
  const kj::Tensor x = call.input(0);
  const auto output = call.output(0).view<Index>();
  if (output.count() == 0) return;
  const State& state = call.state<State>();
  const kj::cuda::Grid grid{kj::cuda::ceil_div(output.count(), block_threads), block_threads,
                            kj::cuda::stream_of(call)};
  by_size(x.dtype, [&]<class Bits>(Bits) {
    kj::cuda::launch(scan_lines<Bits>, grid, static_cast<const Bits*>(x.data), Order<Bits>(x.dtype),
                     state.kept.walk(), state.reduced.walk(), output.data);
  });
}

}  // namespace
}  // namespace argmin

int kj_prepare(kj_call* raw) { return kj::prepare(raw, argmin::prepare); }
int kj_run(const kj_call* raw) { return kj::guarded(raw, argmin::run); }
void kj_release(kj_call* raw) { kj::release<argmin::State>(raw); }

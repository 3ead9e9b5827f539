// Peer: CUB's ArgMin, over all of a contiguous input or over each of its rows. CUB has no rule for
// NaN, so it reads the elements as keys that put NaN first.
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>

#include "common/cuda/launch.cuh"
#include "cuda/keys.cuh"

namespace argmin {
namespace {

constexpr int block_threads = 256;

template <class K>
using Pair = cub::KeyValuePair<int, K>;

struct RowStart {
  int length;
  __host__ __device__ int operator()(int row) const { return row * length; }
};

template <class K>
__global__ void widen_indices(const Pair<K>* pairs, Index count, Index* output) {
  const Index n = Index{blockIdx.x} * block_threads + threadIdx.x;
  if (n < count) output[n] = pairs[n].key;
}

class Solver {
 public:
  explicit Solver(const kj::Call& call) : rows_(call.output(0).count()) {
    if (rows_ == 0) return;
    const kj::Tensor x = call.input(0);
    if (!x.is_contiguous()) throw kj::Unsupported("CUB needs a contiguous input");
    if (rows_ > 1) {
      const Index dim = call.integer("dim");
      if (x.size(dim) > 1 && x.stride(dim) != 1) throw kj::Unsupported("CUB reduces only rows");
    }
    // The ArgMin with a 64-bit index came with CUB 2.8, and only for a whole tensor.
    if ((rows_ > 1 || CUB_VERSION < 200800) && x.count() > std::numeric_limits<int>::max())
      throw kj::Unsupported("this ArgMin of CUB's has 32-bit indices");
    minima_ = kj::cuda::Buffer<Pair<std::uint64_t>>(rows_);
    run(call);  // Without scratch, CUB only says how much it needs.
    scratch_ = kj::cuda::Buffer<std::byte>(std::max<Index>(static_cast<Index>(scratch_bytes_), 1));
  }

  void run(const kj::Call& call) {
    if (rows_ == 0) return;
    by_size(call.input(0).dtype, [&](auto bits) { reduce<decltype(bits)>(call); });
  }

 private:
  template <class Bits>
  void reduce(const kj::Call& call) {
    using K = Key<Bits>;
    const kj::Tensor x = call.input(0);
    Index* output = call.output(0).view<Index>().data;
    const cudaStream_t stream = kj::cuda::stream_of(call);
    const auto keys =
        thrust::make_transform_iterator(static_cast<const Bits*>(x.data), Order<Bits>(x.dtype));
#if CUB_VERSION >= 200800
    if (rows_ == 1) {
      auto* least = reinterpret_cast<K*>(minima_.get());
      KJ_CUDA_CHECK(cub::DeviceReduce::ArgMin(scratch_.get(), scratch_bytes_, keys, least, output,
                                              x.count(), stream));
      return;
    }
#endif
    auto* pairs = reinterpret_cast<Pair<K>*>(minima_.get());
    const auto length = static_cast<int>(x.count() / rows_);
    const auto starts =
        thrust::make_transform_iterator(thrust::make_counting_iterator(0), RowStart{length});
#if CUB_VERSION < 200800
    if (rows_ == 1) {
      KJ_CUDA_CHECK(
          cub::DeviceReduce::ArgMin(scratch_.get(), scratch_bytes_, keys, pairs, length, stream));
    }
#endif
    if (rows_ > 1) {
      KJ_CUDA_CHECK(cub::DeviceSegmentedReduce::ArgMin(scratch_.get(), scratch_bytes_, keys, pairs,
                                                       static_cast<int>(rows_), starts, starts + 1,
                                                       stream));
    }
    if (scratch_.get() == nullptr) return;
    const Index blocks = kj::cuda::ceil_div(rows_, block_threads);
    kj::cuda::launch(widen_indices<K>, {blocks, block_threads, stream}, pairs, rows_, output);
  }

  Index rows_;
  kj::cuda::Buffer<Pair<std::uint64_t>> minima_;  ///< Has room for either size of key.
  kj::cuda::Buffer<std::byte> scratch_;
  std::size_t scratch_bytes_ = 0;
};

std::unique_ptr<Solver> prepare(const kj::Call& call) { return std::make_unique<Solver>(call); }
void run(const kj::Call& call) { call.state<Solver>().run(call); }

}  // namespace
}  // namespace argmin

int kj_prepare(kj_call* raw) { return kj::prepare(raw, argmin::prepare); }
int kj_run(const kj_call* raw) { return kj::guarded(raw, argmin::run); }
void kj_release(kj_call* raw) { kj::release<argmin::Solver>(raw); }

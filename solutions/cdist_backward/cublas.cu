// Peer for p = 2: with w = grad / dist, the gradient is own * (w 1) - w other, by cuBLAS's gemv and
// gemm. That form cancels where close points lie far from the origin. It takes points whose rows
// are contiguous and whose batches lie evenly apart.
#include "cdist_backward/cuda/side.cuh"
#include "common/cuda/by_float_type.cuh"
#include "common/cuda/cublas.cuh"

namespace cdist {
namespace {

using kj::cuda::blas_function;
using kj::cuda::check_blas;

constexpr int threads = 256;

/// A warp for each 1024 weights of a row. Also fills `ones`, as far as either gradient needs it.
template <class T>
__global__ void find_weights(const Side<T> side, T* weights, T* ones) {
  const Index thread = Index{blockIdx.x} * threads + threadIdx.x;
  const Index step = Index{gridDim.x} * threads;
  for (Index n = thread; n < std::max(side.rows, side.others); n += step) ones[n] = 1;
  const Index pieces = (side.others + 1023) / 1024;
  for (Index task = thread / 32; task < side.batches.count * side.rows * pieces;
       task += step / 32) {
    const Index row = task / pieces;
    const Index i = row % side.rows;
    const Operands<T> in = side.operands(row / side.rows);
    const Index end = std::min(task % pieces * 1024 + 1024, side.others);
#pragma unroll 4
    for (Index j = task % pieces * 1024 + thread % 32; j < end; j += 32) {
      weights[row * side.others + j] = weight(Norm::two, in.grad(i, j), in.dist(i, j), T{1});
    }
  }
}

template <class T>
__global__ void scale_points(const Side<T> side, const T* weight_sums) {
  for (Index element = Index{blockIdx.x} * threads + threadIdx.x; element < side.count();
       element += Index{gridDim.x} * threads) {
    const Index row = element / side.m;
    const T own = side.operands(row / side.rows).own(row % side.rows, element % side.m);
    side.out[element] = own * weight_sums[row];
  }
}

template <class T>
class Solver {
 public:
  explicit Solver(const kj::Call& call) : batches_(batch_axes(call), kj::cuda::stream_of(call)) {
    if (call.real("p") != 2) throw kj::Unsupported("the matrix product serves only p = 2");
    if (!has_terms(call)) return;
    if (batches_.walk().inner_count > 0) throw kj::Unsupported("the batches are unevenly spaced");
    for (int n = 0; n < call.output_count(); ++n) {
      const kj::Tensor other = call.input(2 - n);
      if ((other.size(-1) > 1 && other.stride(-1) != 1) ||
          (other.size(-2) > 1 && other.stride(-2) < other.size(-1))) {
        throw kj::Unsupported("the points' rows must be contiguous and must not overlap");
      }
    }
    const kj::Tensor grad = call.input(0);
    const Index longer = std::max(grad.size(-2), grad.size(-1));
    weights_ = Scratch(grad.count());
    ones_ = Scratch(longer);
    sums_ = Scratch(batches_.walk().count * longer);
  }

  void run(const kj::Call& call) const {
    if (!has_terms(call)) return clear_outputs(call);
    const cudaStream_t stream = kj::cuda::stream_of(call);
    const cublasHandle_t handle = blas_.on(stream);
    T* weights = weights_.get();
    T* ones = ones_.get();
    T* sums = sums_.get();
    const Side<T> first = side_of<T>(call, batches_.walk(), 0);
    const Index r1 = first.rows;
    const Index r2 = first.others;
    const Index batches = first.batches.count;
    kj::cuda::launch(find_weights<T>, {blocks_, threads, stream}, first, weights, ones);

    // cuBLAS is column-major. It sees the weights as r2 x r1, and points and gradients as m x rows.
    const T zero = 0;
    const T one = 1;
    const T minus_one = -1;
    const auto gemv = blas_function<T>(cublasSgemvStridedBatched_64, cublasDgemvStridedBatched_64);
    const auto gemm = blas_function<T>(cublasSgemmStridedBatched_64, cublasDgemmStridedBatched_64);
    for (int n = 0; n < call.output_count(); ++n) {
      const Side<T> side = side_of<T>(call, batches_.walk(), n);
      const Matrix<const T> other = side.first.other;
      check_blas(gemv(handle, n == 0 ? CUBLAS_OP_T : CUBLAS_OP_N, r2, r1, &one, weights, r2,
                      r1 * r2, ones, 1, 0, &zero, sums, 1, side.rows, batches),
                 "gemvStridedBatched");
      const Index blocks = std::min(blocks_, kj::cuda::ceil_div(side.count(), threads));
      kj::cuda::launch(scale_points<T>, {blocks, threads, stream}, side, sums);
      check_blas(gemm(handle, CUBLAS_OP_N, n == 0 ? CUBLAS_OP_N : CUBLAS_OP_T, side.m, side.rows,
                      side.others, &minus_one, other.data,
                      side.others > 1 ? other.row_step : side.m, side.batches.outer_step[2 - n],
                      weights, r2, r1 * r2, &one, side.out, side.m, side.rows * side.m, batches),
                 "gemmStridedBatched");
    }
  }

 private:
  using Scratch = kj::cuda::Buffer<T>;

  Index blocks_ = 8 * Index{kj::cuda::multiprocessor_count()};
  kj::cuda::WalkTable<4> batches_;
  kj::cuda::Blas blas_;
  Scratch weights_, ones_, sums_;
};

using State = kj::cuda::ByFloatType<Solver>;

}  // namespace
}  // namespace cdist

int kj_prepare(kj_call* raw) { return kj::prepare(raw, cdist::State::prepare); }
int kj_run(const kj_call* raw) { return kj::guarded(raw, cdist::State::run); }
void kj_release(kj_call* raw) { kj::release<cdist::State>(raw); }

// argmin along the rows of a contiguous float32 matrix whose sizes are multiples of 32. PATTERN, a
// macro or else a variable of the environment, chooses how the matrix is read.
#include <kjudge/solution.h>

#include <cstdlib>
#include <string_view>

using Key = unsigned long long;

// The least key has the first NaN, or else the first least value.
__device__ Key key_of(float value, int index) {
  const unsigned bits = __float_as_uint(value + 0.0F);
  return Key{isnan(value) ? 0 : value < 0 ? ~bits : bits | 1U << 31} << 32 | index;
}

__global__ void warp_for_each_row(const float* x, int length, int lane_step, int step, long* out) {
  Key least = -1;
  for (int n = 0; n < length / 32; ++n) {
    const int i = threadIdx.x * lane_step + n * step;
    least = min(least, key_of(x[blockIdx.x * length + i], i));  // line: load
  }
  for (int lane = 16; lane > 0; lane /= 2) least = min(least, __shfl_xor_sync(~0U, least, lane));
  if (threadIdx.x == 0) out[blockIdx.x] = least & ~0U;
}

__global__ void thread_for_each_row(const float* x, int length, int pitch, long* out) {
  __shared__ float tile[32 * 33];
  x += blockIdx.x * 32 * length;
  Key least = -1;
  for (int start = 0; start < length; start += 32) {
    for (int row = 0; row < 32; ++row)
      tile[row * pitch + threadIdx.x] = x[row * length + start + threadIdx.x];
    __syncthreads();
    for (int i = 0; i < 32; ++i)
      least = min(least, key_of(tile[threadIdx.x * pitch + i], start + i));  // line: tile
    __syncthreads();
  }
  out[blockIdx.x * 32 + threadIdx.x] = least & ~0U;
}

int kj_run(const kj_call* call) {
#ifdef PATTERN
  const std::string_view pattern = PATTERN;
#else
  const std::string_view pattern = std::getenv("PATTERN");
#endif
  const auto* x = static_cast<const float*>(call->inputs[0].data);
  auto* out = static_cast<long*>(call->outputs[0].data);
  if (call->inputs[0].ndim != 2 || call->inputs[0].dtype.bits != 32) return KJ_UNSUPPORTED;
  const int rows = call->inputs[0].shape[0], length = call->inputs[0].shape[1];
  if (pattern == "coalesced") warp_for_each_row<<<rows, 32>>>(x, length, 1, 32, out);
  if (pattern == "chunked") warp_for_each_row<<<rows, 32>>>(x, length, length / 32, 1, out);
  if (pattern == "padded") thread_for_each_row<<<rows / 32, 32>>>(x, length, 33, out);
  if (pattern == "unpadded") thread_for_each_row<<<rows / 32, 32>>>(x, length, 32, out);
  return KJ_OK;
}

// Two 16-bit elements in a word, compared by one instruction. NaN is below all numbers.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstring>

#include "keys.cuh"

namespace argmin {

template <class Pair, class Raw, std::uint32_t infinities>
struct FloatPairs {
  static constexpr std::uint32_t highest = infinities;

  __device__ static std::uint32_t least(std::uint32_t a, std::uint32_t b) {
    const Raw raw = __hmin2_nan(pair(a), pair(b));
    std::uint32_t word = 0;
    memcpy(&word, &raw, sizeof word);
    return word;
  }

  /// All ones in each half where `a` is below `b`.
  __device__ static std::uint32_t below(std::uint32_t a, std::uint32_t b) {
    return __hltu2_mask(pair(a), pair(b)) & __heq2_mask(pair(b), pair(b));
  }

 private:
  __device__ static Pair pair(std::uint32_t word) {
    Raw raw;
    memcpy(&raw, &word, sizeof word);
    return raw;
  }
};

struct IntegerPairs {
  static constexpr std::uint32_t highest = 0x7fff7fff;

  __device__ static std::uint32_t least(std::uint32_t a, std::uint32_t b) { return __vmins2(a, b); }
  __device__ static std::uint32_t below(std::uint32_t a, std::uint32_t b) {
    return __vcmplts2(a, b);
  }
};

/// Calls `body` with the type that compares pairs of these elements. All threads branch alike.
template <class Body>
__device__ __forceinline__ void with_pairs(const Order<std::uint16_t>& order, const Body& body) {
  if (order.dtype() == kj::DType::float16) {
    body(FloatPairs<__half2, __half2_raw, 0x7c007c00>());
  } else if (order.dtype() == kj::DType::bfloat16) {
    body(FloatPairs<__nv_bfloat162, __nv_bfloat162_raw, 0x7f807f80>());
  } else {
    body(IntegerPairs());
  }
}

}  // namespace argmin

// The GPU's wall clock, as a kernel reads it.
#pragma once

#include <cstdint>

#ifdef KJ_CUDA_EMULATED
#include <chrono>
#endif

__device__ inline std::uint64_t global_timer_ns() {
#ifdef KJ_CUDA_EMULATED
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
#else
  std::uint64_t time_ns = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time_ns));
  return time_ns;
#endif
}

// Tests whose body is one block of a kernel. It has 1024 zeroed words of global memory in `words`.
#pragma once

#include "checks.cuh"

#define ON_DEVICE_THAT(outcome, name, threads, text)                       \
  static __global__ void name##_kernel(int* failed_line, unsigned* words); \
  PROGRAM_THAT(outcome, name, text) {                                      \
    DeviceArray<int> failed_line(1);                                       \
    DeviceArray<unsigned> words(1024);                                     \
    name##_kernel<<<1, threads>>>(failed_line, words);                     \
    if (outcome != Expect::nothing) return;                                \
    const int line = failed_line.read()[0];                                \
    check_that(line == 0, "an EXPECT in the kernel", __FILE__, line);      \
  }                                                                        \
  static __global__ void name##_kernel([[maybe_unused]] int* failed_line,  \
                                       [[maybe_unused]] unsigned* words)

#define ON_DEVICE(name, threads) ON_DEVICE_THAT(Expect::nothing, name, threads, "")
#define CRASHING_ON_DEVICE(name, threads, text) ON_DEVICE_THAT(Expect::crash, name, threads, text)
#define SKIPPED_ON_DEVICE(name, threads, text) ON_DEVICE_THAT(Expect::skip, name, threads, text)

#define EXPECT(...) static_cast<void>((__VA_ARGS__) || atomicCAS(failed_line, 0, __LINE__))

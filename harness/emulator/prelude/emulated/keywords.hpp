// CUDA's keywords and nvcc's macros. What follows this header is C++ only after the rewrite.
#pragma once

#include "functions.hpp"

// The toolkit defines these as nothing. The rewrite needs to see them.
#undef __global__
#undef __device__
#undef __host__
#undef __shared__
#undef __constant__
#undef __managed__
#undef __cluster_dims__

#undef __forceinline__
#define __forceinline__ inline
#undef __maxnreg__
#define __maxnreg__(registers)
#undef __inline_hint__
#define __inline_hint__
#define __builtin_assume(condition) static_cast<void>(0)
#define __builtin_assume_aligned(pointer, ...) ((void*)(pointer))

#define __CUDACC__ 1
#define __NVCC__ 1
#define __CUDA_ARCH__ 800
#define __CUDA_ARCH_LIST__ 800
#define __CUDACC_EXTENDED_LAMBDA__ 1
#define __CUDACC_VER_MAJOR__ (CUDART_VERSION / 1000)
#define __CUDACC_VER_MINOR__ (CUDART_VERSION % 1000 / 10)
#define __CUDACC_VER_BUILD__ 0
#define KJ_CUDA_EMULATED 1

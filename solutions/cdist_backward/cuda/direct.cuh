// A thread for each element, straight from the tensors, with the weight formed anew for each term.
#pragma once

#include "side.cuh"

namespace cdist {

inline constexpr int direct_threads = 256;

template <class T>
__global__ void __launch_bounds__(direct_threads, sizeof(T) == 4 ? 4 : 3)
    direct_sums(const Side<T> side) {
  const Index step = Index{gridDim.x} * direct_threads;
  for (Index element = Index{blockIdx.x} * direct_threads + threadIdx.x; element < side.count();
       element += step) {
    const Index i = element / side.m % side.rows;
    const Index k = element % side.m;
    const Operands<T> in = side.operands(element / side.m / side.rows);
    const T own = in.own(i, k);
    T sum = 0;
    with_norm(side.norm, [&](auto known) {
      constexpr Norm norm = decltype(known)::value;
#pragma unroll 2
      for (Index j = 0; j < side.others; ++j) {
        const T d = norm == Norm::one ? 0 : in.dist(i, j);
        const T w = weight(norm, in.grad(i, j), d, side.exponent);
        const auto term = [&](int) { return Term<T>{own - in.other(j, k), w, d}; };
        for_slopes<norm, 1>(side.exponent, term, [&](int, T factor) { sum += w * factor; });
      }
    });
    side.finish(element, sum);
  }
}

}  // namespace cdist

// Turns the degree of a task into a constant, so that its loops unroll and its sums stay in
// registers. A kernel needs the registers of the highest degree that it serves, so each sweep is
// compiled for three ranges. A given degree runs the same arithmetic in all of them.

#ifndef RANKMUX_KERNELS_GRID_GPU_DEGREE_H_
#define RANKMUX_KERNELS_GRID_GPU_DEGREE_H_

#include <type_traits>

#include "kernels/gpu/device.h"
#include "kernels/grid/gpu/tuning.h"
#include "kernels/grid/problem.h"

namespace rankmux::grid::gpu {

// The degree of a task, at most kBound. If kBound <= kMaxUnrolledDegree it is exactly kBound, and
// so known at compile time.
template <int kBound>
struct Degree {
  static constexpr bool kExact = kBound <= kMaxUnrolledDegree;

  int actual;

  constexpr int operator()() const { return kExact ? kBound : actual; }
};

// Calls f(Degree<bound>) with the least bound that holds `degree`.
template <int kMax, int kBound = 0, class F>
__device__ __forceinline__ void WithDegree(int degree, F&& f) {
  if constexpr (kBound >= kMax) {
    f(Degree<kBound>{degree});
  } else if (degree <= kBound) {
    f(Degree<kBound>{degree});
  } else {
    constexpr int kNext = kBound < kMaxUnrolledDegree    ? kBound + 1
                          : kBound == kMaxUnrolledDegree ? (kMaxUnrolledDegree + kMaxDegree) / 2
                                                         : kMaxDegree;
    WithDegree<kMax, kNext>(degree, f);
  }
}

// Calls f(an integral_constant) with the upper end of the lowest range that holds max_degree.
template <class F>
void WithMaxDegree(int max_degree, F f) {
  if (max_degree <= kMaxLowDegree) return f(std::integral_constant<int, kMaxLowDegree>());
  if (max_degree <= kMaxUnrolledDegree) return f(std::integral_constant<int, kMaxUnrolledDegree>());
  f(std::integral_constant<int, kMaxDegree>());
}

}  // namespace rankmux::grid::gpu

#endif  // RANKMUX_KERNELS_GRID_GPU_DEGREE_H_

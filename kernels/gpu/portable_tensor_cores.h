// The product of fragments by shuffles, for a GPU without FP64 matrix instructions. Included
// through device.h.

#ifndef RANKMUX_KERNELS_GPU_PORTABLE_TENSOR_CORES_H_
#define RANKMUX_KERNELS_GPU_PORTABLE_TENSOR_CORES_H_

#include <cmath>

#include "kernels/gpu/fragments.h"

namespace rankmux::gpu {

template <int kM, int kN>
__device__ __forceinline__ void MultiplyAdd(const double (&a)[kM], const double (&b)[kN],
                                            double (&sums)[kM][kN][kSumsPerLane]) {
#pragma unroll 1
  for (int first_lane = 0; first_lane < kWarpSize; first_lane += kSpan) {
    double of_b[kN];
#pragma unroll
    for (int y = 0; y < kN; ++y) of_b[y] = Shuffle(b[y], first_lane + SumColumn(0));
#pragma unroll
    for (int n = 0; n < kM * kSumsPerLane; ++n) {
      const int x = n / kSumsPerLane, s = n % kSumsPerLane;
      const double of_a = Shuffle(a[x], first_lane + SumRow(s));
#pragma unroll
      for (int y = 0; y < kN; ++y) sums[x][y][s] = std::fma(of_a, of_b[y], sums[x][y][s]);
    }
  }
}

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_PORTABLE_TENSOR_CORES_H_

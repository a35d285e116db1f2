// AMD's FP64 MFMA instruction. Included through device.h.

#ifndef RANKMUX_KERNELS_GPU_HIP_TENSOR_CORES_H_
#define RANKMUX_KERNELS_GPU_HIP_TENSOR_CORES_H_

#include "kernels/gpu/fragments.h"

namespace rankmux::gpu {

static_assert(kWarpSize == 64);

#if defined(__AMDGCN__)
__device__ __forceinline__ void Mfma(double a, double b, double (&sums)[4]) {
  using Four = double __attribute__((ext_vector_type(4)));
  const Four result =
      __builtin_amdgcn_mfma_f64_16x16x4f64(a, b, Four{sums[0], sums[1], sums[2], sums[3]}, 0, 0, 0);
  sums[0] = result.x, sums[1] = result.y, sums[2] = result.z, sums[3] = result.w;
}
#endif

template <int kM, int kN>
__device__ __forceinline__ void MultiplyAdd(const double (&a)[kM], const double (&b)[kN],
                                            double (&sums)[kM][kN][kSumsPerLane]) {
#pragma unroll
  for (int xy = 0; xy < kM * kN; ++xy) Mfma(a[xy % kM], b[xy / kM], sums[xy % kM][xy / kM]);
}

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_HIP_TENSOR_CORES_H_

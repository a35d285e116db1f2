// Which lane has which element of a fragment: the layout of AMD's V_MFMA_F64_16X16X4_F64, and the
// analogous one for warps of 32 lanes. Included through device.h.

#ifndef RANKMUX_KERNELS_GPU_FRAGMENTS_H_
#define RANKMUX_KERNELS_GPU_FRAGMENTS_H_

namespace rankmux::gpu {

inline constexpr int kDepth = 4, kSpan = kWarpSize / kDepth, kSumsPerLane = kSpan / kDepth;

__device__ __forceinline__ int FragmentRow() { return static_cast<int>(threadIdx.x % kSpan); }
__device__ __forceinline__ int FragmentColumn() {
  return static_cast<int>(threadIdx.x % kWarpSize / kSpan);
}
__device__ __forceinline__ int SumRow(int s) { return kDepth * s + FragmentColumn(); }
__device__ __forceinline__ int SumColumn(int /*s*/) { return FragmentRow(); }

inline constexpr int kAdjacentSums = 1;
__device__ __forceinline__ void StoreAdjacentSums(double* pointer, const double* sums) {
  *pointer = *sums;
}

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_FRAGMENTS_H_

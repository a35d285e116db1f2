// WarpOr and WarpMax by shuffles, for a GPU that has no instructions for them. Included through
// device.h.

#ifndef RANKMUX_KERNELS_GPU_PORTABLE_REDUCTIONS_H_
#define RANKMUX_KERNELS_GPU_PORTABLE_REDUCTIONS_H_

#include <cstdint>

namespace rankmux::gpu {

__device__ __forceinline__ uint32_t WarpOr(uint32_t bits) {
#pragma unroll
  for (int mask = 1; mask < kWarpSize; mask *= 2) bits |= ShuffleXor(bits, mask);
  return bits;
}

__device__ __forceinline__ int WarpMax(int number) {
#pragma unroll
  for (int mask = 1; mask < kWarpSize; mask *= 2) number = max(number, ShuffleXor(number, mask));
  return number;
}

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_PORTABLE_REDUCTIONS_H_

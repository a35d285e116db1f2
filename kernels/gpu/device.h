// What kernels may use besides CUDA's and HIP's common language. Each runtime's header gives:
//
//   kWarpSize                              32 or 64; kernels assume neither
//   Launch(stream, kernel, {x, y}, threads, arguments...)
//   SyncWarp(), ShuffleXor(value, mask)    for all lanes of a warp together
//   WarpOr(bits)                           likewise
//   Load(pointer)                          of global memory that the kernel does not write
//   Prefetch(pointer)                      a hint that such a load will follow
//   LoadIf(wanted, base, index)            such a load, or else zero
//   MuteUnless(bits, bit, value)           the value if the bit is set, or else less than 1e-313:
//                                          clearing one word of a double is cheaper than both
//   RANKMUX_GRID_CONSTANT                  for a kernel argument that is indexed at run time

#ifndef RANKMUX_KERNELS_GPU_DEVICE_H_
#define RANKMUX_KERNELS_GPU_DEVICE_H_

#if defined(RANKMUX_EMULATED_WARP_SIZE)
#include "kernels/gpu/emulated_device.h"
#else
#include "kernels/gpu/cuda_device.h"
#endif

namespace rankmux::gpu {

__device__ __forceinline__ int Thread() { return static_cast<int>(threadIdx.x); }
__device__ __forceinline__ int Lane() { return Thread() % kWarpSize; }
__device__ __forceinline__ int BlockX() { return static_cast<int>(blockIdx.x); }
__device__ __forceinline__ int BlockY() { return static_cast<int>(blockIdx.y); }
__device__ __forceinline__ int GlobalThread() {
  return static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
}

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_DEVICE_H_

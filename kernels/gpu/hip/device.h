// The primitives of kernels/gpu/device.h for HIP. Included through that header. The build sets
// RANKMUX_WARP_SIZE, since host code needs it too.

#ifndef RANKMUX_KERNELS_GPU_HIP_DEVICE_H_
#define RANKMUX_KERNELS_GPU_HIP_DEVICE_H_

#include <hip/hip_runtime.h>

#include <cstdint>

#include "kernels/gpu/vendor_launch.h"

// `blocks` is ignored: on AMD's GPUs the second launch bound does not count thread blocks, and
// shared memory limits their number before registers do.
#define RANKMUX_BOUNDS(threads, blocks) __launch_bounds__(threads)

#if defined(__HIP_PLATFORM_NVIDIA__)
#define RANKMUX_GRID_CONSTANT __grid_constant__
#else
#define RANKMUX_GRID_CONSTANT
#endif

namespace rankmux::gpu {

inline constexpr int kWarpSize = RANKMUX_WARP_SIZE;
inline constexpr size_t kMaxSharedBytes = 64 << 10;

#if defined(__HIP_PLATFORM_NVIDIA__)
__device__ __forceinline__ void SyncWarp() { __syncwarp(); }

template <class T>
__device__ __forceinline__ T Shuffle(T value, int lane) {
  return __shfl_sync(UINT32_MAX, value, lane);
}
#else
// A wavefront runs in step, so this only keeps its accesses to memory in order.
__device__ __forceinline__ void SyncWarp() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

template <class T>
__device__ __forceinline__ T Shuffle(T value, int lane) {
  return __shfl(value, lane, kWarpSize);
}
#endif

template <class T>
__device__ __forceinline__ T ShuffleXor(T value, int mask) {
  return Shuffle(value, static_cast<int>(threadIdx.x % kWarpSize) ^ mask);
}

// Volatile, because the writing thread block may not share a cache with this one.
template <class T>
__device__ __forceinline__ T LoadFresh(const T* pointer) {
  return *static_cast<const volatile T*>(pointer);
}

__device__ __forceinline__ uint32_t Arrive(uint32_t* counter, uint32_t last) {
  __threadfence();
  const uint32_t before = atomicInc(counter, last);
  __threadfence();
  return before;
}

__device__ __forceinline__ void AddIf(bool wanted, double* pointer, double value) {
  if (wanted) atomicAdd(pointer, value);
}

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_HIP_DEVICE_H_

// Included through device.h.

#ifndef RANKMUX_KERNELS_GPU_CUDA_DEVICE_H_
#define RANKMUX_KERNELS_GPU_CUDA_DEVICE_H_

#include "kernels/gpu/cuda_error.h"
#include "kernels/gpu/runtime.h"

#define RANKMUX_GRID_CONSTANT __grid_constant__

namespace rankmux::gpu {

inline constexpr int kWarpSize = 32;
inline constexpr unsigned kAllLanes = 0xffffffff;

template <class Kernel, class... Arguments>
void Launch(Stream& stream, Kernel* kernel, Blocks blocks, int threads,
            const Arguments&... arguments) {
  if (!stream.ok() || blocks.x == 0) return;
  kernel<<<dim3(blocks.x, blocks.y), threads, 0, Native(stream)>>>(arguments...);
  Check(stream, cudaGetLastError(), "a launch");
}

__device__ __forceinline__ void SyncWarp() { __syncwarp(); }

template <class T>
__device__ __forceinline__ T ShuffleXor(T value, int mask) {
  return __shfl_xor_sync(kAllLanes, value, mask);
}

__device__ __forceinline__ int WarpMin(int value) { return __reduce_min_sync(kAllLanes, value); }
__device__ __forceinline__ int WarpMax(int value) { return __reduce_max_sync(kAllLanes, value); }

template <class T>
__device__ __forceinline__ T Load(const T* pointer) {
  return __ldg(pointer);
}

__device__ __forceinline__ void Prefetch(const void* pointer) {
  asm volatile("prefetch.global.L1 [%0];" ::"l"(pointer));
}

// Written as C++, these become the operation and two selects.
__device__ __forceinline__ void AddProductIf(bool condition, double& sum, double a, double b) {
  asm("{ .reg .pred p; setp.ne.b32 p, %1, 0; @p fma.rn.f64 %0, %2, %3, %0; }"
      : "+d"(sum)
      : "r"(static_cast<int>(condition)), "d"(a), "d"(b));
}
__device__ __forceinline__ void MultiplyIf(bool condition, double& product, double a) {
  asm("{ .reg .pred p; setp.ne.b32 p, %1, 0; @p mul.rn.f64 %0, %0, %2; }"
      : "+d"(product)
      : "r"(static_cast<int>(condition)), "d"(a));
}

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_CUDA_DEVICE_H_

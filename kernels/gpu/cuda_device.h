// Included through device.h.

#ifndef RANKMUX_KERNELS_GPU_CUDA_DEVICE_H_
#define RANKMUX_KERNELS_GPU_CUDA_DEVICE_H_

#include <iterator>
#include <type_traits>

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

template <class T>
__device__ __forceinline__ T Shuffle(T value, int lane) {
  return __shfl_sync(kAllLanes, value, lane);
}

__device__ __forceinline__ uint32_t WarpOr(uint32_t bits) {
  return __reduce_or_sync(kAllLanes, bits);
}

template <class T>
__device__ __forceinline__ T Load(const T* pointer) {
  if constexpr (std::is_arithmetic_v<T>) {
    return __ldg(pointer);
  } else {
    static_assert(alignof(T) >= alignof(int4));
    int4 words[sizeof(T) / sizeof(int4)];
    for (size_t i = 0; i < std::size(words); ++i) {
      words[i] = __ldg(reinterpret_cast<const int4*>(pointer) + i);
    }
    T record;
    memcpy(&record, words, sizeof record);
    return record;
  }
}

__device__ __forceinline__ double LoadFresh(const double* pointer) { return __ldcg(pointer); }

__device__ __forceinline__ void AddTo(double* pointer, double value) {
  asm volatile("red.global.add.f64 [%0], %1;" ::"l"(pointer), "d"(value));
}

__device__ __forceinline__ void CopyAsync(double* to, const double* from) {
  const auto shared = static_cast<uint32_t>(__cvta_generic_to_shared(to));
  asm volatile("cp.async.ca.shared.global [%0], [%1], 8;" ::"r"(shared), "l"(from));
}

__device__ __forceinline__ void CommitCopies() { asm volatile("cp.async.commit_group;"); }

template <int kPending>
__device__ __forceinline__ void AwaitCopies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(kPending) : "memory");
}

__device__ __forceinline__ void Prefetch(const void* pointer) {
  asm volatile("prefetch.global.L1 [%0];" ::"l"(pointer));
}

// The inner loops of the sweeps are made of these two. From C++ each takes twice the instructions.
__device__ __forceinline__ double LoadIf(bool wanted, const double* base, int32_t index) {
  double value;
  asm("{ .reg .pred p; .reg .b64 a; setp.ne.b32 p, %1, 0; mad.wide.s32 a, %3, 8, %2;"
      "  mov.f64 %0, 0d0000000000000000; @p ld.global.nc.f64 %0, [a]; }"
      : "=d"(value)
      : "r"(static_cast<int>(wanted)), "l"(base), "r"(index));
  return value;
}

__device__ __forceinline__ double MuteUnless(uint32_t bits, int bit, double value) {
  asm("{ .reg .pred p; .reg .b32 t, low, high; and.b32 t, %1, %2; setp.ne.b32 p, t, 0;"
      "  mov.b64 {low, high}, %0; selp.b32 high, high, 0, p; mov.b64 %0, {low, high}; }"
      : "+d"(value)
      : "r"(bits), "r"(1u << bit));
  return value;
}

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_CUDA_DEVICE_H_

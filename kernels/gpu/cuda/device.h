// The primitives of kernels/gpu/device.h for CUDA. Included through that header.

#ifndef RANKMUX_KERNELS_GPU_CUDA_DEVICE_H_
#define RANKMUX_KERNELS_GPU_CUDA_DEVICE_H_

#include <iterator>
#include <type_traits>

#include "kernels/gpu/vendor_launch.h"

#define RANKMUX_GRID_CONSTANT __grid_constant__
#define RANKMUX_BOUNDS(threads, blocks) __launch_bounds__(threads, blocks)

namespace rankmux::gpu {

inline constexpr int kWarpSize = 32;
inline constexpr size_t kMaxSharedBytes = 96 << 10;  // That of a V100.
inline constexpr unsigned kAllLanes = 0xffffffff;

template <class Kernel, class... Arguments>
void LaunchEarly(Stream& stream, Kernel* kernel, Blocks blocks, int threads,
                 const Arguments&... arguments) {
  if (!stream.ok() || blocks.x == 0) return;
  cudaFuncAttributes compiled = {};
  cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  static const bool hopper =
      cudaFuncGetAttributes(&compiled, kernel) == cudaSuccess && compiled.ptxVersion >= 90;
  const cudaLaunchConfig_t config = {dim3(blocks.x, blocks.y), dim3(threads), 0,
                                     Native(stream),           &early,        hopper ? 1U : 0U};
  Check(stream, cudaLaunchKernelEx(&config, kernel, arguments...), "a launch");
}

__device__ __forceinline__ void JoinEarlierKernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents; griddepcontrol.wait;" ::: "memory");
#endif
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

template <class T>
__device__ __forceinline__ T LoadFresh(const T* pointer) {
  return __ldcg(pointer);
}

__device__ __forceinline__ uint32_t Arrive(uint32_t* counter, uint32_t last) {
  uint32_t before;
  asm volatile("atom.acq_rel.gpu.global.inc.u32 %0, [%1], %2;"
               : "=r"(before)
               : "l"(counter), "r"(last)
               : "memory");
  return before;
}

__device__ __forceinline__ void AddIf(bool wanted, double* pointer, double value) {
  asm volatile(
      "{ .reg .pred p; setp.ne.b32 p, %2, 0; @p red.global.add.f64 [%0], %1; }" ::"l"(pointer),
      "d"(value), "r"(static_cast<int>(wanted)));
}

// In PTX, because from C++ the address takes two instructions and twice the registers.
__device__ __forceinline__ double LoadAt(const double* base, int32_t index) {
  double value;
  asm("{ .reg .b64 a; mad.wide.s32 a, %2, 8, %1; ld.global.nc.f64 %0, [a]; }"
      : "=d"(value)
      : "l"(base), "r"(index));
  return value;
}

__device__ __forceinline__ void Prefetch(const void* pointer) {
  asm volatile("prefetch.global.L1 [%0];" ::"l"(pointer));
}

// This and the functions below make up the inner loops of the grid sweeps. They are in PTX because
// each takes more instructions when compiled from C++.
__device__ __forceinline__ double LoadIf(bool wanted, const double* base, int32_t index) {
  double value;
  asm("{ .reg .pred p; .reg .b64 a; setp.ne.b32 p, %1, 0; mad.wide.s32 a, %3, 8, %2;"
      "  mov.f64 %0, 0d0000000000000000; @p ld.global.nc.f64 %0, [a]; }"
      : "=d"(value)
      : "r"(static_cast<int>(wanted)), "l"(base), "r"(index));
  return value;
}

// ptxas compiles a predicated multiply-add to an unconditional one and two selections, but a branch
// around a multiply-add to a predicated one. Two calls in a row that test the same bit are left as
// a branch.
__device__ __forceinline__ void FmaIf(uint32_t bit, double a, double b, double& sum) {
  asm volatile(
      "{ .reg .pred p; setp.eq.b32 p, %1, 0; @p bra done; fma.rn.f64 %0, %2, %3, %0; done: }"
      : "+d"(sum)
      : "r"(bit), "d"(a), "d"(b));
}

__device__ __forceinline__ void ScaleIf(uint32_t bit, double& value, double factor) {
  asm volatile("{ .reg .pred p; setp.eq.b32 p, %1, 0; @p bra done; mul.rn.f64 %0, %0, %2; done: }"
               : "+d"(value)
               : "r"(bit), "d"(factor));
}

__device__ __forceinline__ uint32_t BitRange(uint32_t first, uint32_t end) {
  uint32_t bits;
  asm("bmsk.clamp.b32 %0, %1, %2;" : "=r"(bits) : "r"(first), "r"(end - first));
  return bits;
}

// The compiler would fold a plain shift into the tests of the bits.
template <int kPlaces>
__device__ __forceinline__ uint32_t ShiftRight(uint32_t bits) {
  asm volatile("shf.r.wrap.b32 %0, %0, %0, %1;" : "+r"(bits) : "n"(kPlaces));
  return bits;
}

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_CUDA_DEVICE_H_

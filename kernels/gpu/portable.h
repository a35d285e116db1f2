// Plain C++ for the primitives of device.h that only CUDA has special instructions for. Included
// through device.h.

#ifndef RANKMUX_KERNELS_GPU_PORTABLE_H_
#define RANKMUX_KERNELS_GPU_PORTABLE_H_

#include <cmath>
#include <cstdint>

#include "kernels/gpu/runtime.h"

namespace rankmux::gpu {

template <class Kernel, class... Arguments>
void LaunchEarly(Stream& stream, Kernel* kernel, Blocks blocks, const Arguments&... arguments) {
  Launch(stream, kernel, blocks, arguments...);
}

__device__ __forceinline__ void JoinEarlierKernel() {}

template <class T>
__device__ __forceinline__ T Load(const T* pointer) {
  return *pointer;
}

__device__ __forceinline__ double LoadAt(const double* base, int32_t index) { return base[index]; }

__device__ __forceinline__ void Prefetch(const void* /*pointer*/) {}

__device__ __forceinline__ double LoadIf(bool wanted, const double* base, int32_t index) {
  return wanted ? base[index] : 0;
}

template <int kPlaces>
__device__ __forceinline__ uint32_t ShiftRight(uint32_t bits) {
  return bits >> kPlaces;
}

__device__ __forceinline__ void FmaIf(uint32_t bit, double a, double b, double& sum) {
  if (bit != 0) sum = std::fma(a, b, sum);
}

__device__ __forceinline__ void ScaleIf(uint32_t bit, double& value, double factor) {
  if (bit != 0) value *= factor;
}

__device__ __forceinline__ uint32_t BitRange(uint32_t first, uint32_t end) {
  const auto below = [](uint32_t n) { return n < 32 ? (1U << n) - 1 : UINT32_MAX; };
  return below(end) & ~below(first);
}

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_PORTABLE_H_

// Runs kernels on the CPU, so that tests reach the GPU engines without a GPU and at both warp
// sizes. The threads of a block are fibers that take turns at barriers. Included through device.h.

#ifndef RANKMUX_KERNELS_GPU_EMULATED_DEVICE_H_
#define RANKMUX_KERNELS_GPU_EMULATED_DEVICE_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <utility>

#include "kernels/gpu/runtime.h"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): CUDA's names.
#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __shared__ static thread_local
#define RANKMUX_GRID_CONSTANT

struct EmulatedIndex {
  unsigned x = 0, y = 0;
};
extern constinit thread_local EmulatedIndex threadIdx, blockIdx, blockDim;

void __syncthreads();

inline int atomicAdd(int* sum, int value) { return std::exchange(*sum, *sum + value); }
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace rankmux::gpu {

inline constexpr int kWarpSize = RANKMUX_EMULATED_WARP_SIZE;

void Emulate(Blocks blocks, int threads, const std::function<void()>& thread);

template <class Kernel, class... Arguments>
void Launch(Stream& stream, Kernel* kernel, Blocks blocks, int threads,
            const Arguments&... arguments) {
  if (stream.ok()) Emulate(blocks, threads, [&] { kernel(arguments...); });
}

void SyncWarp();

// Returns what each lane of this warp has passed, valid until the warp next meets.
const double* ShareWithWarp(double value);

template <class T>
T ShuffleXor(T value, int mask) {
  return static_cast<T>(ShareWithWarp(value)[(threadIdx.x % kWarpSize) ^ mask]);
}

inline int WarpMax(int value) {
  const double* values = ShareWithWarp(value);
  return static_cast<int>(*std::max_element(values, values + kWarpSize));
}
inline int WarpMin(int value) { return -WarpMax(-value); }

template <class T>
T Load(const T* pointer) {
  return *pointer;
}

inline void Prefetch(const void* /*pointer*/) {}

inline void AddProductIf(bool condition, double& sum, double a, double b) {
  if (condition) sum = std::fma(a, b, sum);
}
inline void MultiplyIf(bool condition, double& product, double a) {
  if (condition) product *= a;
}

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_EMULATED_DEVICE_H_

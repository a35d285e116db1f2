// Runs kernels on the CPU, so that tests reach the GPU engines without a GPU and at both warp
// sizes. The threads of a block are fibers that take turns at barriers. Included through device.h.

#ifndef RANKMUX_KERNELS_GPU_EMULATED_DEVICE_H_
#define RANKMUX_KERNELS_GPU_EMULATED_DEVICE_H_

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <functional>
#include <memory>
#include <type_traits>
#include <utility>

#include "kernels/gpu/runtime.h"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): CUDA's names.
#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define RANKMUX_BOUNDS(threads, blocks)
#define __shared__ static thread_local
#define RANKMUX_GRID_CONSTANT

struct EmulatedIndex {
  unsigned x = 0, y = 0;
};
extern constinit thread_local EmulatedIndex threadIdx, blockIdx, blockDim;

void __syncthreads();

template <class T>
T atomicAdd(T* sum, std::type_identity_t<T> value) {
  return std::exchange(*sum, *sum + value);
}

inline void atomicOr(uint32_t* bits, uint32_t more) { *bits |= more; }

inline void atomicMin(uint32_t* least, uint32_t value) { *least = std::min(*least, value); }

inline uint32_t atomicInc(uint32_t* counter, uint32_t last) {
  return std::exchange(*counter, *counter < last ? *counter + 1 : 0);
}

inline int __popc(uint32_t bits) { return std::popcount(bits); }

inline int __ffs(uint32_t bits) { return bits == 0 ? 0 : std::countr_zero(bits) + 1; }
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace rankmux::gpu {

inline constexpr int kWarpSize = RANKMUX_EMULATED_WARP_SIZE;

// The limit of the real GPUs that have this warp size.
inline constexpr size_t kMaxSharedBytes = (kWarpSize == 32 ? 96 : 64) << 10;

void Emulate(Blocks blocks, int threads, const std::function<void()>& thread);

template <class Kernel, class... Arguments>
void Launch(Stream& stream, Kernel* kernel, Blocks blocks, int threads,
            const Arguments&... arguments) {
  if (stream.ok()) Emulate(blocks, threads, [&] { kernel(arguments...); });
}

template <class Shared, class... Arguments>
void LaunchWith(Stream& stream, auto* kernel, Blocks blocks, const Arguments&... arguments) {
  Launch(stream, kernel, blocks, arguments...);
}

template <class Shared>
Shared& LargeSharedMemory() {
  static_assert(sizeof(Shared) <= kMaxSharedBytes);
  static thread_local const auto shared = std::make_unique<Shared>();
  return *shared;
}

void SyncWarp();

// Returns the value that each lane of this warp has passed. The array is valid until the warp next
// synchronises.
const double* ShareWithWarp(double value);

template <class T>
T Shuffle(T value, int lane) {
  return static_cast<T>(ShareWithWarp(static_cast<double>(value))[lane]);
}

template <class T>
T ShuffleXor(T value, int mask) {
  return Shuffle(value, static_cast<int>(threadIdx.x % kWarpSize) ^ mask);
}

inline uint32_t WarpOr(uint32_t bits) {
  const double* values = ShareWithWarp(bits);
  for (int lane = 0; lane < kWarpSize; ++lane) bits |= static_cast<uint32_t>(values[lane]);
  return bits;
}

inline int WarpMax(int number) {
  const double* values = ShareWithWarp(number);
  return static_cast<int>(*std::max_element(values, values + kWarpSize));
}

template <class T>
T LoadFresh(const T* pointer) {
  return *pointer;
}

inline uint32_t Arrive(uint32_t* counter, uint32_t last) { return atomicInc(counter, last); }

inline void AddIf(bool wanted, double* pointer, double value) {
  if (wanted) *pointer += value;
}

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_EMULATED_DEVICE_H_

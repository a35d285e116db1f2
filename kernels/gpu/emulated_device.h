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

inline uint32_t atomicInc(uint32_t* counter, uint32_t last) {
  return std::exchange(*counter, *counter < last ? *counter + 1 : 0);
}

inline int __popc(uint32_t bits) { return std::popcount(bits); }

inline int __ffs(uint32_t bits) { return bits == 0 ? 0 : std::countr_zero(bits) + 1; }
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace rankmux::gpu {

inline constexpr int kWarpSize = RANKMUX_EMULATED_WARP_SIZE;

void Emulate(Blocks blocks, int threads, const std::function<void()>& thread);

template <class Kernel, class... Arguments>
void Launch(Stream& stream, Kernel* kernel, Blocks blocks, int threads,
            const Arguments&... arguments) {
  if (stream.ok()) Emulate(blocks, threads, [&] { kernel(arguments...); });
}

template <class... Arguments>
void LaunchEarly(Stream& stream, auto* kernel, Blocks blocks, const Arguments&... arguments) {
  Launch(stream, kernel, blocks, arguments...);
}

template <class Shared, class... Arguments>
void LaunchWith(Stream& stream, auto* kernel, Blocks blocks, const Arguments&... arguments) {
  Launch(stream, kernel, blocks, arguments...);
}

template <class Shared>
Shared& LargeSharedMemory() {
  static thread_local const auto shared = std::make_unique<Shared>();
  return *shared;
}

inline void JoinEarlierKernel() {}

void SyncWarp();

// Returns what each lane of this warp has passed, valid until the warp next meets.
const double* ShareWithWarp(double value);
const void* const* ShareWithWarp(const void* value);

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
T Load(const T* pointer) {
  return *pointer;
}

template <class T>
T LoadFresh(const T* pointer) {
  return *pointer;
}

inline uint32_t Arrive(uint32_t* counter, uint32_t last) { return atomicInc(counter, last); }

inline void AddIf(bool wanted, double* pointer, double value) {
  if (wanted) *pointer += value;
}

inline void StoreIf(bool wanted, double* pointer, double value) {
  if (wanted) *pointer = value;
}

using SharedAddress = double*;
inline void CopyAsyncIf(bool wanted, SharedAddress to, const double* from) {
  if (wanted) *to = *from;
}
inline void CopyPairAsyncIf(bool wanted, SharedAddress to, const double* from) {
  if (wanted) std::copy_n(from, 2, to);
}
inline void CommitCopies() {}
template <int kPending>
void AwaitCopies() {}

inline double LoadAt(const double* base, int32_t index) { return base[index]; }

inline void Prefetch(const void* /*pointer*/) {}

inline double LoadIf(bool wanted, const double* base, int32_t index) {
  return wanted ? base[index] : 0;
}

inline void ReloadIf(bool wanted, double& value, const double* pointer) {
  if (wanted) value = *pointer;
}

inline void FmaIf(uint32_t bit, double a, double b, double& sum) {
  if (bit != 0) sum = std::fma(a, b, sum);
}

inline void ScaleIf(uint32_t bit, double& value, double factor) {
  if (bit != 0) value *= factor;
}

inline uint32_t BitRange(uint32_t first, uint32_t end) {
  const auto below = [](uint32_t n) { return n < 32 ? (1U << n) - 1 : UINT32_MAX; };
  return below(end) & ~below(first);
}

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_EMULATED_DEVICE_H_

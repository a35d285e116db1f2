// What kernels may use besides CUDA's and HIP's common language. Each runtime's header gives:
//
//   kWarpSize                              32 or 64; kernels assume neither
//   kMaxSharedBytes                        the most shared memory that a thread block may have
//   RANKMUX_BOUNDS(threads, blocks)        __launch_bounds__, with the blocks as a hint
//   Launch(stream, kernel, {x, y}, threads, arguments...)
//   LaunchWith<T>(...)                     the same, with a shared T of up to kMaxSharedBytes
//   LargeSharedMemory<T>()                 that T
//   LaunchEarly(...)                       as Launch, but may start before the previous kernel ends
//   JoinEarlierKernel()                    waits for that end, and lets the next kernel start. The
//                                          compiler may move a Load above it, but no other access.
//   SyncWarp(), ShuffleXor(value, mask)    for all lanes of a warp together
//   Shuffle(value, lane), WarpOr(bits)     likewise
//   WarpMax(number)                        likewise
//   Load(pointer)                          reads global memory that the kernel does not write
//   Prefetch(pointer)                      a hint that such a load will follow
//   LoadAt(base, index)                    Load(base + index)
//   LoadIf(wanted, base, index)            LoadAt if wanted, and else zero
//   FmaIf(bit, a, b, sum)                  sum += a b unless the bit is zero, in one instruction
//   ScaleIf(bit, value, factor)            likewise value *= factor
//   BitRange(first, end)                   a mask of the bits [first, end) that are below 32
//   ShiftRight<n>(bits)                    bits >> n, never folded; the top n bits are unspecified
//   LoadFresh(pointer)                     reads what another thread block may have written
//   Arrive(counter, last)                  atomicInc that releases and acquires memory
//   AddIf(wanted, pointer, value)          adds to global memory without waiting for it
//   CopyAsyncIf(wanted, to, from)          starts to copy a global double to a SharedAddress
//   CopyPairAsyncIf(wanted, to, from)      the same for two, aligned as one, past the L1 cache
//   CommitCopies()                         closes a group of this thread's copies
//   AwaitCopies<n>()                       waits for all this thread's groups but the last n
//   RANKMUX_GRID_CONSTANT                  for a kernel argument that is indexed at run time
//
// Each runtime also gives access to the tensor cores. A fragment is kSpan x kDepth elements of a
// matrix, one in each lane. The product of one fragment and the transpose of another has
// kSumsPerLane elements in each lane.
//
//   FragmentRow(), FragmentColumn()        which element of a fragment this lane has
//   SumRow(s), SumColumn(s)                which element of a product is this lane's sum s
//   MultiplyAdd(a, b, sums)                adds the products of all a[x] and b[y] to sums[x][y]
//   MultiplyAddTwice(a, b, sums)           the same for a[0] and b[0], and for a[1] and b[1]
//   kAdjacentSums                          so many of a lane's sums are neighbours in a row
//   StoreAdjacentSums(pointer, sums)       stores those, to memory that is aligned for them

#ifndef RANKMUX_KERNELS_GPU_DEVICE_H_
#define RANKMUX_KERNELS_GPU_DEVICE_H_

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
#define RANKMUX_VOLTA
#endif

#if defined(RANKMUX_EMULATED_WARP_SIZE)
#include "kernels/gpu/emulated/device.h"
#include "kernels/gpu/portable.h"
#elif defined(RANKMUX_HIP)
#include "kernels/gpu/hip/device.h"
#include "kernels/gpu/portable.h"
#else
#include "kernels/gpu/cuda/device.h"
#endif

#if defined(RANKMUX_EMULATED_WARP_SIZE)
#include "kernels/gpu/portable_async.h"
#elif defined(RANKMUX_HIP) || defined(RANKMUX_VOLTA)
#include "kernels/gpu/portable_async.h"
#include "kernels/gpu/portable_reductions.h"
#else
#include "kernels/gpu/cuda/ampere.h"
#endif

#if RANKMUX_EMULATED_WARP_SIZE == 64
#include "kernels/gpu/emulated/mfma.h"
#include "kernels/gpu/hip/tensor_cores.h"
#elif defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)
#include "kernels/gpu/hip/tensor_cores.h"
#elif defined(RANKMUX_EMULATED_WARP_SIZE) || defined(RANKMUX_HIP) || defined(RANKMUX_VOLTA)
#include "kernels/gpu/portable_tensor_cores.h"
#else
#include "kernels/gpu/cuda/tensor_cores.h"
#endif

namespace rankmux::gpu {

template <int kM, int kN>
using Sums = double[kM][kN][kSumsPerLane];

// Hopper has an instruction for it, in cuda/tensor_cores.h.
#ifndef RANKMUX_HAS_MULTIPLY_ADD_TWICE
template <int kM, int kN>
__device__ __forceinline__ void MultiplyAddTwice(const double (&a)[2][kM], const double (&b)[2][kN],
                                                 Sums<kM, kN>& sums) {
  MultiplyAdd(a[0], b[0], sums);
  MultiplyAdd(a[1], b[1], sums);
}
#endif

__device__ __forceinline__ int Thread() { return static_cast<int>(threadIdx.x); }
__device__ __forceinline__ int Lane() { return static_cast<int>(threadIdx.x % kWarpSize); }
__device__ __forceinline__ int Warp() { return static_cast<int>(threadIdx.x / kWarpSize); }
__device__ __forceinline__ int BlockX() { return static_cast<int>(blockIdx.x); }
__device__ __forceinline__ int BlockY() { return static_cast<int>(blockIdx.y); }
__device__ __forceinline__ int GlobalThread() {
  return static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
}

// The sum over this lane and those before it. All lanes of the warp must call it, and likewise
// WarpSum.
template <class T>
__device__ T WarpPrefix(T value) {
  for (int distance = 1; distance < kWarpSize; distance *= 2) {
    const T earlier = Shuffle(value, (Lane() - distance) & (kWarpSize - 1));
    if (Lane() >= distance) value += earlier;
  }
  return value;
}

template <class T>
__device__ T WarpSum(T value) {
  for (int mask = 1; mask < kWarpSize; mask *= 2) value += ShuffleXor(value, mask);
  return value;
}

// The sum over the threads before this one in a thread block of kThreads, all of which must call
// it.
template <int kThreads>
__device__ uint32_t SumOfEarlierThreads(uint32_t value) {
  __shared__ uint32_t of_warps[kThreads / kWarpSize];
  uint32_t sum = WarpPrefix(value);
  __syncthreads();
  if (Lane() == kWarpSize - 1) of_warps[Warp()] = sum;
  __syncthreads();
  for (int warp = 0; warp < Warp(); ++warp) sum += of_warps[warp];
  return sum - value;
}

// The first index in [begin, end) for which is_before(index) is false, or `end`.
template <class IsBefore>
__device__ int PartitionPoint(int begin, int end, IsBefore is_before) {
  while (begin < end) {
    const int middle = begin + (end - begin) / 2;
    if (is_before(middle)) {
      begin = middle + 1;
    } else {
      end = middle;
    }
  }
  return begin;
}

// Shows the host that the launch is advancing; see DeviceHeartbeat. One lane of the warp counts.
__device__ __forceinline__ void Beat(uint32_t* heartbeat) {
  if (Lane() == 0 && heartbeat != nullptr) atomicAdd(heartbeat, 1U);
}

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_DEVICE_H_

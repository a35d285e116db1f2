// The primitives of kernels/gpu/device.h that take compute capability 8.0. Included through that
// header.

#ifndef RANKMUX_KERNELS_GPU_CUDA_AMPERE_H_
#define RANKMUX_KERNELS_GPU_CUDA_AMPERE_H_

namespace rankmux::gpu {

__device__ __forceinline__ uint32_t WarpOr(uint32_t bits) {
  return __reduce_or_sync(kAllLanes, bits);
}

__device__ __forceinline__ int WarpMax(int number) { return __reduce_max_sync(kAllLanes, number); }

// An address in shared memory, converted from a pointer once and not again for every copy.
struct SharedAddress {
  __device__ explicit SharedAddress(double* pointer)
      : bytes(static_cast<uint32_t>(__cvta_generic_to_shared(pointer))) {}
  __device__ friend SharedAddress operator+(SharedAddress address, int doubles) {
    address.bytes += doubles * sizeof(double);
    return address;
  }

  uint32_t bytes;
};

__device__ __forceinline__ void CopyAsyncIf(bool wanted, SharedAddress to, const double* from) {
  asm volatile(
      "{ .reg .pred p; setp.ne.b32 p, %2, 0; @p cp.async.ca.shared.global [%0], [%1], 8; }" ::"r"(
          to.bytes),
      "l"(from), "r"(static_cast<int>(wanted)));
}

__device__ __forceinline__ void CopyPairAsyncIf(bool wanted, SharedAddress to, const double* from) {
  asm volatile(
      "{ .reg .pred p; setp.ne.b32 p, %2, 0; @p cp.async.cg.shared.global [%0], [%1], 16; }" ::"r"(
          to.bytes),
      "l"(from), "r"(static_cast<int>(wanted)));
}

__device__ __forceinline__ void CommitCopies() { asm volatile("cp.async.commit_group;"); }

template <int kPending>
__device__ __forceinline__ void AwaitCopies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(kPending) : "memory");
}

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_CUDA_AMPERE_H_

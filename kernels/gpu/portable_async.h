// The copies of device.h, for a GPU that cannot make them asynchronously. Included through that
// header.

#ifndef RANKMUX_KERNELS_GPU_PORTABLE_ASYNC_H_
#define RANKMUX_KERNELS_GPU_PORTABLE_ASYNC_H_

namespace rankmux::gpu {

using SharedAddress = double*;
__device__ __forceinline__ void CopyAsyncIf(bool wanted, SharedAddress to, const double* from) {
  if (wanted) *to = *from;
}
__device__ __forceinline__ void CopyPairAsyncIf(bool wanted, SharedAddress to, const double* from) {
  if (wanted) to[0] = from[0], to[1] = from[1];
}
__device__ __forceinline__ void CommitCopies() {}
template <int kPending>
__device__ __forceinline__ void AwaitCopies() {}

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_PORTABLE_ASYNC_H_

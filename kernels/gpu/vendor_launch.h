// Launches, for CUDA and HIP. Included through device.h.

#ifndef RANKMUX_KERNELS_GPU_VENDOR_LAUNCH_H_
#define RANKMUX_KERNELS_GPU_VENDOR_LAUNCH_H_

#include "kernels/gpu/runtime.h"
#include "kernels/gpu/vendor.h"

namespace rankmux::gpu {

template <class Kernel, class... Arguments>
void Launch(Stream& stream, Kernel* kernel, Blocks blocks, int threads,
            const Arguments&... arguments) {
  if (!stream.ok() || blocks.x == 0) return;
  kernel<<<dim3(blocks.x, blocks.y), threads, 0, Native(stream)>>>(arguments...);
  Check(stream, RANKMUX_API(GetLastError)(), "a launch");
}

template <class Shared, class Kernel, class... Arguments>
void LaunchWith(Stream& stream, Kernel* kernel, Blocks blocks, int threads,
                const Arguments&... arguments) {
  static_assert(sizeof(Shared) <= 96 << 10);  // The most that any runtime's kMaxSharedBytes is.
  if (!stream.ok() || blocks.x == 0) return;
  Check(stream,
        RANKMUX_API(FuncSetAttribute)(reinterpret_cast<const void*>(kernel),
                                      RANKMUX_API(FuncAttributeMaxDynamicSharedMemorySize),
                                      sizeof(Shared)),
        "reserving shared memory");
  kernel<<<dim3(blocks.x, blocks.y), threads, sizeof(Shared), Native(stream)>>>(arguments...);
  Check(stream, RANKMUX_API(GetLastError)(), "a launch");
}

template <class Shared>
__device__ __forceinline__ Shared& LargeSharedMemory() {
  extern __shared__ __attribute__((aligned(128))) char large_shared_memory[];
  return *reinterpret_cast<Shared*>(large_shared_memory);
}

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_VENDOR_LAUNCH_H_

// Which of NVIDIA's GPUs and drivers can run the plug-in. Each error ends with a remedy.

#ifndef RANKMUX_KERNELS_GPU_CUDA_SUPPORT_H_
#define RANKMUX_KERNELS_GPU_CUDA_SUPPORT_H_

#include <cstddef>
#include <span>
#include <string_view>

#include "absl/status/status.h"

namespace rankmux::gpu {

// CUDA's numbers for its releases, such as 12080 for 12.8.
struct CudaVersions {
  int driver, build;
};

struct CudaGpu {
  std::string_view name;
  int capability;       // Such as 90 for 9.0.
  size_t shared_bytes;  // The most for a thread block.
};

absl::Status CheckDriver(CudaVersions versions);

// The build has machine code for the `targets`, and PTX for the last of them.
absl::Status CheckGpu(const CudaGpu& gpu, CudaVersions versions, std::span<const int> targets);

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_CUDA_SUPPORT_H_

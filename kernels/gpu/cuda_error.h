#ifndef RANKMUX_KERNELS_GPU_CUDA_ERROR_H_
#define RANKMUX_KERNELS_GPU_CUDA_ERROR_H_

#include <cuda_runtime_api.h>

#include <string>

#include "kernels/gpu/runtime.h"

namespace rankmux::gpu {

// Fails `stream` unless `error` is success.
inline void Check(Stream& stream, cudaError_t error, const char* what) {
  if (error == cudaSuccess) return;
  cudaGetLastError();  // Or the next launch would be blamed.
  stream.Fail({error == cudaErrorMemoryAllocation ? absl::StatusCode::kResourceExhausted
                                                  : absl::StatusCode::kInternal,
               std::string(what) + " failed on the GPU: " + cudaGetErrorString(error)});
}

inline cudaStream_t Native(const Stream& stream) {
  return static_cast<cudaStream_t>(stream.native());
}

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_CUDA_ERROR_H_

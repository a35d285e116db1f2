// Lets the headers of HIP 5.2 compile against CUDA 12, which has dropped some of what they wrap.
// rankmux calls none of that. It is included first, and only in a build for tests.

#ifndef RANKMUX_KERNELS_GPU_HIP_ON_NVIDIA_H_
#define RANKMUX_KERNELS_GPU_HIP_ON_NVIDIA_H_

#include <cuda.h>
#include <cuda_runtime.h>

template <class T, int kDimensions, cudaTextureReadMode kMode>
struct texture;

#define cudaBindTexture(...) cudaErrorNotSupported
#define cudaBindTexture2D(...) cudaErrorNotSupported
#define cudaBindTextureToArray(...) cudaErrorNotSupported
#define cudaGetTextureAlignmentOffset(...) cudaErrorNotSupported
#define cudaLaunchCooperativeKernelMultiDevice(...) cudaErrorNotSupported
#define cudaProfilerStart(...) cudaErrorNotSupported
#define cudaProfilerStop(...) cudaErrorNotSupported
#define cudaUnbindTexture(...) cudaErrorNotSupported

#endif  // RANKMUX_KERNELS_GPU_HIP_ON_NVIDIA_H_

// Lets the headers of HIP 5.2 compile against CUDA 13, which has dropped or changed some of what
// they wrap. rankmux calls none of that. It is included first, and only in a build for tests.

#ifndef RANKMUX_KERNELS_GPU_HIP_ON_NVIDIA_H_
#define RANKMUX_KERNELS_GPU_HIP_ON_NVIDIA_H_

#include <cuda.h>
#include <cuda_runtime.h>

template <class T, int kDimensions, cudaTextureReadMode kMode>
struct texture;

struct OlderDeviceProp : cudaDeviceProp {
  int clockRate, computeMode, cooperativeMultiDeviceLaunch, kernelExecTimeoutEnabled,
      memoryClockRate;
};
#define cudaDeviceProp OlderDeviceProp
#define cudaDevAttrCooperativeMultiDeviceLaunch cudaDevAttrCooperativeLaunch

#undef cuCtxCreate
#define cuCtxCreate(...) CUDA_ERROR_NOT_SUPPORTED
#define cudaBindTexture(...) cudaErrorNotSupported
#define cudaBindTexture2D(...) cudaErrorNotSupported
#define cudaBindTextureToArray(...) cudaErrorNotSupported
#define cudaGetTextureAlignmentOffset(...) cudaErrorNotSupported
#define cudaGraphAddDependencies(...) cudaErrorNotSupported
#define cudaGraphGetEdges(...) cudaErrorNotSupported
#define cudaGraphNodeGetDependencies(...) cudaErrorNotSupported
#define cudaGraphNodeGetDependentNodes(...) cudaErrorNotSupported
#define cudaGraphRemoveDependencies(...) cudaErrorNotSupported
#define cudaLaunchCooperativeKernelMultiDevice(...) cudaErrorNotSupported
#define cudaMemAdvise(...) cudaErrorNotSupported
#define cudaMemPrefetchAsync(...) cudaErrorNotSupported
#define cudaProfilerStart(...) cudaErrorNotSupported
#define cudaProfilerStop(...) cudaErrorNotSupported
#define cudaStreamGetCaptureInfo_v2(...) cudaErrorNotSupported
#define cudaStreamUpdateCaptureDependencies(...) cudaErrorNotSupported
#define cudaUnbindTexture(...) cudaErrorNotSupported

#endif  // RANKMUX_KERNELS_GPU_HIP_ON_NVIDIA_H_

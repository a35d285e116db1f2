// Marks the mathematics that the CPU and GPU back ends share.

#ifndef RANKMUX_KERNELS_BACKEND_HOST_DEVICE_H_
#define RANKMUX_KERNELS_BACKEND_HOST_DEVICE_H_

#if defined(__HIPCC__)
#include <hip/hip_runtime.h>
#endif

#if defined(__CUDACC__) || defined(__HIPCC__)
#define RANKMUX_HOST_DEVICE __host__ __device__ __forceinline__
#else
#define RANKMUX_HOST_DEVICE inline
#endif

#endif  // RANKMUX_KERNELS_BACKEND_HOST_DEVICE_H_

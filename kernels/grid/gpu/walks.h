#ifndef RANKMUX_KERNELS_GRID_GPU_WALKS_H_
#define RANKMUX_KERNELS_GRID_GPU_WALKS_H_

#include <cstdint>

#include "kernels/gpu/device.h"
#include "kernels/grid/footprint.h"

namespace rankmux::grid::gpu {

// Advances walks[c] by one step if bit n of inside[c] is set, without branches.
template <int kCount>
__device__ __forceinline__ void StepWhere(const uint32_t (&inside)[kCount], int n, double damping,
                                          GaussianWalk (&walks)[kCount]) {
#pragma unroll
  for (int c = 0; c < kCount; ++c)
    rankmux::gpu::ScaleIf(inside[c] & 1U << n, walks[c].value, walks[c].ratio);
#pragma unroll
  for (int c = 0; c < kCount; ++c)
    rankmux::gpu::ScaleIf(inside[c] & 1U << n, walks[c].ratio, damping);
}

}  // namespace rankmux::grid::gpu

#endif  // RANKMUX_KERNELS_GRID_GPU_WALKS_H_

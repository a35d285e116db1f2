// How C blocks are cut into tiles.

#ifndef RANKMUX_KERNELS_MULTIPLY_GPU_TILING_H_
#define RANKMUX_KERNELS_MULTIPLY_GPU_TILING_H_

#include "kernels/gpu/device.h"

namespace rankmux::multiply::gpu {

using rankmux::gpu::kSpan;

// A block that is no wider than this is narrow, and its tiles span its width.
inline constexpr int kNarrowWidth = 2 * kSpan;
inline constexpr int kNarrowTileRows = 4 * kSpan;

// The tiles of the others are squares.
inline constexpr int kWideTileSide = 8 * kSpan;

__device__ __forceinline__ int Cover(int size, int unit) { return (size + unit - 1) / unit; }

}  // namespace rankmux::multiply::gpu

#endif  // RANKMUX_KERNELS_MULTIPLY_GPU_TILING_H_

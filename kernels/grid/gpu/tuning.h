// The sizes that the GPU kernels are tuned by, measured on an H100. None changes which points are
// summed, but most change the order of a sum and so the last bits of a result.

#ifndef RANKMUX_KERNELS_GRID_GPU_TUNING_H_
#define RANKMUX_KERNELS_GRID_GPU_TUNING_H_

#include <cstdint>

namespace rankmux::grid::gpu {

// Collocate: a warp keeps a tile of kTileEdge x kTileEdge columns in registers, and skips those
// chunks of their depth that a task does not reach.
inline constexpr int kTileEdge = 8;
inline constexpr int kChunkDepth = 4;
inline constexpr int kTileChunks = 4;
inline constexpr int kTileDepth = kChunkDepth * kTileChunks;
inline constexpr int kTilePoints = kTileEdge * kTileEdge * kTileDepth;

// The visits of a tile are split into shares, one for each warp. A list is cut into about
// kWantedShares, within these bounds on the visits in a share.
inline constexpr int kWantedShares = 12288;
inline constexpr int kMinShare = 96;
inline constexpr int kMaxShare = 1024;

// The blocks that a multiprocessor should hold, which bounds their registers.
constexpr int CollocateBlocks(int max_degree) { return max_degree <= 8 ? 16 : 8; }

// Integrate: a warp sweeps a task in strips of this width.
inline constexpr int kStripWidth = 8;
inline constexpr int kPlanesAtOnce = 4;  // Their loads are in flight together.

// The warps of a block take neighbouring tasks, which read the same grid values.
inline constexpr int kIntegrateThreads = 128;
inline constexpr int kIntegrateTasksPerBlock = 8;
constexpr int IntegrateBlocks(bool sphere, int max_degree) {
  return max_degree <= 4 ? (sphere ? 5 : 6) : max_degree <= 8 ? 3 : 4;
}

inline constexpr int kTransformThreads = 256;

// Higher degrees are rounded up to one of two loops that are not fully unrolled.
inline constexpr int kMaxUnrolledDegree = 8;

// Below this many grid values in a call, splitting it to overlap its copies gains nothing.
inline constexpr int64_t kMinOverlappedPoints = 1 << 18;

}  // namespace rankmux::grid::gpu

#endif  // RANKMUX_KERNELS_GRID_GPU_TUNING_H_

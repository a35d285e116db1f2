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

// The visits of a tile are split into runs, one for each warp. A list is cut into about
// kWantedRuns, within these bounds on the visits in a run.
inline constexpr int kWantedRuns = 32000;
inline constexpr int kMinRunLength = 96;
inline constexpr int kMaxRunLength = 1024;
inline constexpr int kRunLengthStep = 32;  // A multiple of the visits that a warp stages at a time.

// How many collocate thread blocks a multiprocessor should hold, which limits their registers.
constexpr int CollocateBlocks(int max_degree) { return max_degree <= 8 ? 16 : 8; }

// Integrate: the warps of a block take neighbouring tasks, which read the same grid values.
// One pass over a stencil serves the moments up to degree kNarrowPass or kWidePass in y and z.
inline constexpr int kNarrowPass = 2;
inline constexpr int kWidePass = 4;
constexpr int StencilThreads(int max_degree, int pass) {
  return pass == kNarrowPass ? 768 : max_degree <= 8 ? 512 : 384;
}
inline constexpr int kStencilsPerWarp = 12;  // The most tasks per warp in a thread block's portion.

// How many planes the stencil sweep reads with one set of addresses, in a pass with this number of
// powers of z. More would spill registers.
constexpr int UnrolledPlanes(int powers) { return powers == 1 ? 8 : powers == 2 ? 4 : 1; }

constexpr int SphereThreads(int max_degree) { return max_degree <= 8 ? 128 : 64; }
constexpr int SphereBlocks(int max_degree) { return max_degree <= 4 ? 5 : max_degree <= 8 ? 3 : 4; }
inline constexpr int kSpheresPerWarp = 2;

// Warps take one task each until a launch has twice this many.
inline constexpr int kWarpsToFill = 4096;

// The tasks per warp in the last thread blocks of a long launch; see Taper.
inline constexpr int kLastTasksPerWarp = 4;

// A warp sweeps a sphere in strips of this width.
inline constexpr int kStripWidth = 8;
inline constexpr int kPlanesAtOnce = 4;  // Their loads are in flight together.

inline constexpr int kTransformThreads = 256;
inline constexpr int kTransformBlocks = 4;
inline constexpr int kSumThreads = 128;

// If a call has tasks too large for shared memory, at most this many thread blocks transform each
// part, with scratch space in global memory.
inline constexpr int kSpillingBlocks = 512;

// The highest degree in a low band: that of a product of two d functions.
inline constexpr int kMaxLowDegree = 4;

// Higher degrees are rounded up to one of two loops that are not fully unrolled.
inline constexpr int kMaxUnrolledDegree = 8;

// Below this many grid values in a call, splitting it to overlap its copies gains nothing.
inline constexpr int64_t kMinOverlappedPoints = 1 << 18;

}  // namespace rankmux::grid::gpu

#endif  // RANKMUX_KERNELS_GRID_GPU_TUNING_H_

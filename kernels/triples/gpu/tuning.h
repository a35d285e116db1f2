// The constants of the triples kernels, chosen on an H100.

#ifndef RANKMUX_KERNELS_TRIPLES_GPU_TUNING_H_
#define RANKMUX_KERNELS_TRIPLES_GPU_TUNING_H_

#include <cstdint>

namespace rankmux::triples::gpu {

// Products. Each warp has all rows of a tile, and columns of its own.
inline constexpr int kWarps = 4;
inline constexpr int kBlocksPerMultiprocessor = 2;
inline constexpr int kRowStep = 16, kMaxTileRows = 80;
inline constexpr int kWarpColumns = 32, kTileColumns = kWarps * kWarpColumns;

// The Holes whose energy one warp sums.
inline constexpr int kHolesPerPartial = 512;

// Boxes in flight, each on a stream of its own.
inline constexpr int kQueues = 3;

// The most work, and the most doubles of W, that one Plane should have.
inline constexpr double kPlaneFlops = 1e12;
inline constexpr int64_t kPlaneDoubles = int64_t{1} << 27;

// The most values of a in a streamed box. Deeper boxes move fewer bytes for each tuple.
inline constexpr int kStreamedDepth = 16;

}  // namespace rankmux::triples::gpu

#endif  // RANKMUX_KERNELS_TRIPLES_GPU_TUNING_H_

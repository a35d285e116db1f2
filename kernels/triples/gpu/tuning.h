// The constants of the triples kernels, chosen on an H100.

#ifndef RANKMUX_KERNELS_TRIPLES_GPU_TUNING_H_
#define RANKMUX_KERNELS_TRIPLES_GPU_TUNING_H_

#include <cstdint>

namespace rankmux::triples::gpu {

// Products. Each warp has all rows of a tile, and columns of its own.
inline constexpr int kWarps = 4;
inline constexpr int kBlocksPerMultiprocessor = 2;
inline constexpr int kMaxTileRows = 80;
inline constexpr int kWarpColumns = 32, kTileColumns = kWarps * kWarpColumns;

// Energies. A warp takes so many Holes of a tuple at a time.
inline constexpr int kHolesAtOnce = 512;
inline constexpr int kMaxPartials = 4096;

// Boxes in flight, each on a stream of its own.
inline constexpr int kQueues = 3;

// The most that one launch should have: of work, of doubles in its products, and of values of a.
inline constexpr double kLaunchFlops = 1e12;
inline constexpr int64_t kLaunchDoubles = int64_t{1} << 28;
inline constexpr int kLaunchDepth = 16;

// The most values of a in a box whose pairs are streamed or built. Deeper boxes need fewer pairs
// for each tuple.
inline constexpr int kStreamedDepth = 16;

}  // namespace rankmux::triples::gpu

#endif  // RANKMUX_KERNELS_TRIPLES_GPU_TUNING_H_

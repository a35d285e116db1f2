// The constants of the multiply kernels, chosen on an H100. None depends on a shape.

#ifndef RANKMUX_KERNELS_MULTIPLY_GPU_TUNING_H_
#define RANKMUX_KERNELS_MULTIPLY_GPU_TUNING_H_

namespace rankmux::multiply::gpu {

// Grouping.
inline constexpr int kGroupingThreads = 256;
inline constexpr int kScatterThreads = 1024;
inline constexpr int kBuckets = 4096;

// Products.
inline constexpr int kWarps = 4;
inline constexpr int kBlocksPerMultiprocessor = 4;
inline constexpr int kStages = 3;
inline constexpr int kItemsPerBeat = 64;  // If all gave a heartbeat, small ones would queue for it.

// The trips to memory that repay sharing a sum within a thread block, and between thread blocks.
inline constexpr int kMinTeamTrips = 5;
inline constexpr int kMinPartTrips = 4;
inline constexpr int kLongTrips = 20;

// A C block gets a share of each of these that is its share of the batch's work. They are not taken
// from the device, because they decide the order of the sums.
inline constexpr int kTileItems = 16384;         // Items that spread its tiles.
inline constexpr int kTeams = 8192;              // Tiles that a whole thread block works on.
inline constexpr int kShortTeams = 2048;         // The same, for thin tiles below kLongTrips.
inline constexpr int kParts = 1024;              // Items that spread its sum.
inline constexpr int kPartialDoubles = 1 << 20;  // Room for the partial sums.

}  // namespace rankmux::multiply::gpu

#endif  // RANKMUX_KERNELS_MULTIPLY_GPU_TUNING_H_

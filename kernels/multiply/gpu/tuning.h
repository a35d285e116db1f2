// The constants of the multiply kernels, chosen on an H100. None depends on a shape.

#ifndef RANKMUX_KERNELS_MULTIPLY_GPU_TUNING_H_
#define RANKMUX_KERNELS_MULTIPLY_GPU_TUNING_H_

namespace rankmux::multiply::gpu {

// Grouping.
inline constexpr int kGroupingThreads = 256;
inline constexpr int kScatterThreads = 1024;
inline constexpr int kBuckets = 4096;
inline constexpr int kCrowded = 96;  // No thread reads more entries of a bucket than this alone.

// Products.
inline constexpr int kWarps = 4;
inline constexpr int kBlocksPerMultiprocessor = 4;
inline constexpr int kStages = 3;
// Only one item in this many signals the heartbeat, or small items would contend for its counter.
inline constexpr int kItemsPerBeat = 64;

// Lengths of a sum in trips; see ColumnsPerTrip. kMinTeamTrips is the least that repays splitting
// it between the warps of a thread block. kMinPartTrips is the least for each part when it is split
// between thread blocks.
inline constexpr int kMinTeamTrips = 5;
inline constexpr int kMinPartTrips = 4;
inline constexpr int kLongTrips = 20;

// Budgets for one batch. A C block gets a fraction of each that is its fraction of the batch's
// work. They do not depend on the device, because they decide the order of the sums.
inline constexpr int kTileItems = 16384;         // Items over which tiles are spread.
inline constexpr int kTeams = 8192;              // Tiles that a whole thread block works on.
inline constexpr int kShortTeams = 2048;         // The same, for thin tiles below kLongTrips.
inline constexpr int kParts = 1024;              // Items over which sums are split.
inline constexpr int kPartialDoubles = 1 << 20;  // Room for the partial sums.

}  // namespace rankmux::multiply::gpu

#endif  // RANKMUX_KERNELS_MULTIPLY_GPU_TUNING_H_

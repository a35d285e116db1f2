// The constants of the multiply kernels, chosen on an H100. None depends on a shape.

#ifndef RANKMUX_KERNELS_MULTIPLY_GPU_TUNING_H_
#define RANKMUX_KERNELS_MULTIPLY_GPU_TUNING_H_

namespace rankmux::multiply::gpu {

// Grouping.
inline constexpr int kGroupingThreads = 256;
inline constexpr int kBuckets = 4096;

// Products.
inline constexpr int kWarps = 4;
inline constexpr int kBlocksPerMultiprocessor = 4;
inline constexpr int kStages = 4;

// A C block gets a share of each of these that is its share of the batch's work. They are not taken
// from the device, because they decide the order of the sums.
inline constexpr int kTileItems = 16384;         // Items that spread its tiles.
inline constexpr int kNarrowParts = 4096;        // Items that spread its sum, if it is narrow,
inline constexpr int kWideParts = 1024;          // or wide.
inline constexpr int kPartialDoubles = 1 << 20;  // Room for the partial sums.

// Splitting a sum costs about as much as so many of its columns.
inline constexpr int kMinPartColumns = 128;
inline constexpr int kMaxParts = 256;

}  // namespace rankmux::multiply::gpu

#endif  // RANKMUX_KERNELS_MULTIPLY_GPU_TUNING_H_

// The constants of sparse products, chosen on an H100.

#ifndef RANKMUX_KERNELS_SPARSE_GPU_TUNING_H_
#define RANKMUX_KERNELS_SPARSE_GPU_TUNING_H_

#include <cstdint>

namespace rankmux::sparse::gpu {

// The costs that decide whether a product goes dense.
inline constexpr double kDenseFlopsPerSecond = 40e12;
inline constexpr double kSecondsPerDenseValue = 12e-12;  // To zero it, and to spread or collect it.
inline constexpr double kSecondsPerWork = 7e-12;         // For one column of 8 x 8 elements of C.
inline constexpr double kSecondsPerTerm = 100e-12;

// Small products are bound by the number of calls to the driver. So the places of up to
// kMostPackedBlocks blocks are uploaded in one copy with the other lists, and arrays are cut from
// chunks whose size lies within these bounds.
inline constexpr int64_t kMostPackedBlocks = 1 << 15;
inline constexpr uint64_t kLeastChunkBytes = 1 << 16, kMostChunkBytes = 1 << 25;

// A block is moved by one warp for every kValuesPerPiece of its values, up to kMostPieces warps.
inline constexpr uint64_t kValuesPerPiece = 512, kMostPieces = 1024;

// Terms are listed in slabs that take about as much memory as the matrices, within these bounds.
inline constexpr uint64_t kLeastSlabTerms = 1 << 12, kMostSlabTerms = 1 << 25;

}  // namespace rankmux::sparse::gpu

#endif  // RANKMUX_KERNELS_SPARSE_GPU_TUNING_H_

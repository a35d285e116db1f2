// How C blocks are cut into tiles, and who computes them.

#ifndef RANKMUX_KERNELS_MULTIPLY_GPU_TILING_H_
#define RANKMUX_KERNELS_MULTIPLY_GPU_TILING_H_

#include <algorithm>
#include <cmath>

#include "kernels/gpu/device.h"
#include "kernels/multiply/gpu/workspace.h"

namespace rankmux::multiply::gpu {

// The largest tiles, in fragments. A staged tile is square or tall, whichever loads less.
struct Sides {
  int m, n;
};
inline constexpr int kDirectSide = 4;
inline constexpr Sides kSquare = {8, 8}, kTall = {12, 6};

// A block that is one fragment wide has little work in a tile, and so gets direct tiles this tall.
inline constexpr int kThinHeight = 2 * kDirectSide;

// DivideRoundingUp without signs, which takes fewer instructions.
__device__ __forceinline__ int CeilDiv(uint32_t size, uint32_t unit) {
  return static_cast<int>((size + unit - 1) / unit);
}

// How many columns a warp loads at once, in one "trip" to memory: as many as fit its registers
// beside the sums of the tile.
__device__ constexpr int ColumnsPerTrip(int tile_m, int tile_n) {
  return tile_m + tile_n <= 3 ? 32 : tile_m * tile_n < 12 && tile_m != kThinHeight ? 16 : 8;
}

// How many parts of a split sum a warp loads at once when it adds them up.
__device__ constexpr int PartsPerTrip(int tile_m, int tile_n) {
  return std::max(1, 16 / (tile_m * tile_n));
}

// Whether a C block is computed as its transpose. Making thin blocks tall and never wide halves the
// number of tile sizes to compile.
__device__ __forceinline__ bool IsTransposed(int m, int n) { return n > m && m <= 2 * kSpan; }

// The size of a C block, in units of kSpan x kSpan elements. Times its columns, that is its work.
__device__ __forceinline__ uint64_t AreaOf(int m, int n) {
  return uint64_t{1} * CeilDiv(m, kSpan) * CeilDiv(n, kSpan);
}

__device__ __forceinline__ int TileDoubles(const Item& item) {
  return item.tile_m * item.tile_n * kSpan * kSpan;
}

// Cuts a block into tiles of one size, with as little padding as can be.
__device__ inline void ChooseTiles(Item& item) {
  const int rows = CeilDiv(item.m, kSpan), columns = CeilDiv(item.n, kSpan);
  const auto loads = [&](int m, int n) {
    return int64_t{rows} * CeilDiv(columns, n) + int64_t{columns} * CeilDiv(rows, m);
  };
  if (columns == 1 && CeilDiv(rows, kDirectSide) % 2 == 0 && rows > kThinHeight - 2) {
    item.executor = Executor::kWarp;
    item.tiles = CeilDiv(rows, kThinHeight);
    item.tile_m = kThinHeight;
    item.tile_n = 1;
    return;
  }
  const bool staged = std::min(rows, columns) > kDirectSide;
  const bool tall = loads(kTall.m, kTall.n) < loads(kSquare.m, kSquare.n);
  const int down = CeilDiv(rows, !staged ? kDirectSide : tall ? kTall.m : kSquare.m);
  const int across = CeilDiv(columns, !staged ? kDirectSide : tall ? kTall.n : kSquare.n);
  item.executor = staged ? Executor::kStaged : Executor::kWarp;
  item.tiles = down * across;
  item.tile_m = staged ? 4 * CeilDiv(rows, 4 * down) : CeilDiv(rows, down);
  item.tile_n = staged ? 2 * CeilDiv(columns, 2 * across) : CeilDiv(columns, across);
}

// Chooses the tiles of a C block, their executor, over how many items the tiles are spread
// (tile_stride), and into how many parts the sum is split. `fraction` is the block's fraction of
// its batch's work. These fractions add up to one, which bounds a batch's items and partial sums.
__device__ inline void Divide(Item& item, double fraction) {
  static_assert(kParts <= kTileItems);
  const auto part_of = [&](int budget) { return static_cast<int>(fraction * budget); };
  ChooseTiles(item);
  item.tile_stride = std::min(item.tiles, 1 + part_of(kTileItems));
  item.parts = 1;
  const int trips = CeilDiv(item.columns, ColumnsPerTrip(item.tile_m, item.tile_n));
  const int teams = part_of(item.tile_n <= 2 && trips < kLongTrips ? kShortTeams : kTeams);
  if (trips < kMinTeamTrips || teams < item.tiles) return;
  if (item.executor == Executor::kWarp) item.executor = Executor::kTeam;
  item.heavy = part_of(kParts) >= item.tiles;
  if (part_of(kParts) < 2 * item.tiles) return;

  // Adding up the parts should take no longer than computing one.
  const int at_once = PartsPerTrip(item.tile_m, item.tile_n);
  const int balanced = static_cast<int>(sqrtf(static_cast<float>(trips) * at_once));
  const int afforded = std::min(part_of(kParts), part_of(kPartialDoubles) / TileDoubles(item));
  int parts = std::min({balanced, trips / kMinPartTrips, afforded / item.tiles});
  if (parts > item.num_terms) parts -= parts % item.num_terms;
  item.parts = static_cast<int16_t>(std::max(1, parts));
}

}  // namespace rankmux::multiply::gpu

#endif  // RANKMUX_KERNELS_MULTIPLY_GPU_TILING_H_

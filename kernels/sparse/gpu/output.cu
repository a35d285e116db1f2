// Applies the final filter, and packs what is left so that each owner's blocks are one copy.
//
// A warp takes the norm of a block, and gives it a key: its share, or the one past the last if it
// is dropped. After a stable sort and a prefix sum, other warps move it. That is bound by the
// device's memory.

#include "kernels/sparse/gpu/lookup.h"

namespace rankmux::sparse::gpu {
namespace {

__device__ uint32_t SizeOf(const Pattern& pattern, uint32_t block) {
  return static_cast<uint32_t>(pattern.value_starts[block + 1] - pattern.value_starts[block]);
}

__device__ bool IsKept(const Output& output, int rank) {
  return static_cast<int>(output.sorted.keys[rank] >> 2 * output.place_bits) < output.num_shares;
}

__global__ void ApplyFilter(const RANKMUX_GRID_CONSTANT Index index, const Pattern pattern,
                            const Output output) {
  const int block = GlobalWarp();
  if (block >= pattern.count) return;
  const uint32_t size = SizeOf(pattern, block);
  double squares = 0;
  if (index.rules.filter != Filter::kNone) {
    const double* values = pattern.values + pattern.value_starts[block];
    for (uint32_t i = Lane(); i < size; i += kWarpSize)
      squares += Load(values + i) * Load(values + i);
    squares = WarpSum(squares);
  }
  if (Lane() > 0) return;
  const Block computed = pattern.places[block], stored = index.rules.Stored(computed);
  uint64_t key =
      index.rules.Keeps(squares, size == 0) ? ShareOf(index, computed) : output.num_shares;
  if (output.place_bits > 0)
    key = (key << output.place_bits | stored.row) << output.place_bits | stored.column;
  output.unsorted.keys[block] = key;
  output.unsorted.values[block] = block;
}

__global__ void MeasureShares(const RANKMUX_GRID_CONSTANT Index index, const Pattern pattern,
                              const Output output) {
  const int rank = GlobalThread();
  int share = -1;
  Share own = {};
  if (rank < pattern.count) {
    const uint32_t block = output.sorted.values[rank];
    const uint64_t size = output.offsets[rank] = SizeOf(pattern, block);
    share = ShareOf(index, pattern.places[block]);
    if (IsKept(output, rank)) own = {1, size};
    own.flops = 2 * size * pattern.columns[block];
  }
  for (int next = 0; (next = WarpMax(share)) >= 0;) {
    const Share part = share == next ? own : Share();
    const Share sum = {WarpSum(part.blocks), WarpSum(part.values), WarpSum(part.flops)};
    if (share == next) share = -1;
    if (Lane() > 0) continue;
    AddTo(&output.shares[next].blocks, sum.blocks);
    AddTo(&output.shares[next].values, sum.values);
    AddTo(&output.shares[next].flops, sum.flops);
  }
}

__global__ void Pack(const RANKMUX_GRID_CONSTANT Index index, const Pattern pattern,
                     const Output output) {
  const int rank = GlobalWarp();
  if (rank >= pattern.count || !IsKept(output, rank)) return;
  const uint32_t block = output.sorted.values[rank], size = SizeOf(pattern, block);
  if (Lane() == 0 && BlockY() == 0) output.blocks[rank] = index.rules.Stored(pattern.places[block]);
  const double* from = pattern.values + pattern.value_starts[block];
  double* to = output.values + output.offsets[rank];
  ForEachElement(size, 1, pattern.pieces, [&](uint32_t i, int, int) { to[i] = Load(from + i); });
}

}  // namespace

void LaunchOutput(Stream& stream, Arena& scratch, const Index& index, const Pattern& pattern,
                  const Output& output) {
  stream.Zero(output.shares, output.num_shares);
  LaunchWarps(stream, ApplyFilter, pattern.count, index, pattern, output);
  SortByKey(stream, scratch, output.unsorted, output.sorted, pattern.count,
            KeyBits(output.num_shares + 1) + 2 * output.place_bits);
  LaunchThreads(stream, MeasureShares, pattern.count, index, pattern, output);
  ExclusiveSum(stream, scratch, output.offsets, pattern.count);
  LaunchPieces(stream, Pack, pattern.count, pattern.pieces, index, pattern, output);
}

}  // namespace rankmux::sparse::gpu

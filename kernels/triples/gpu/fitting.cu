// Builds pairs from the factors of density fitting; see fitted_pairs.h. The integrals of one y are
// a matrix product, with a row for each of its factors and a column for each (z, r). A second
// kernel, with a thread block for each pair, then completes them.

#include "base/rounding.h"
#include "kernels/triples/fitted_pairs.h"
#include "kernels/triples/gpu/tile.h"

namespace rankmux::triples::gpu {
namespace {

struct Factors {
  RANKMUX_HOST_DEVICE int rows() const { return panel.layout.terms(panel.records.s); }
  RANKMUX_HOST_DEVICE int holes() const { return panel.layout.no[panel.records.t]; }
  RANKMUX_HOST_DEVICE int columns() const { return holes() * panel.records.zs.size(); }

  __device__ Strand Row(int m) const {
    return {{panel.singles_of_y.At(y) + panel.layout.Factor(panel.records.s, m)}};
  }

  __device__ Strand Column(int column) const {
    const Layout& layout = panel.layout;
    const auto& [s, t, ys, zs] = panel.records;
    const int z = zs.begin + column / holes(), r = column % holes();
    return {{panel.singles_of_z.At(z) + layout.Factor(t, layout.nv[t] + r)},
            panel.pairs.At(y, z) + layout.B(s, t, 0, r)};
  }

  const FittedPanel& panel;
  int y = 0;
};

__global__ RANKMUX_BOUNDS(kThreads, kBlocksPerMultiprocessor) void MultiplyFactors(
    const RANKMUX_GRID_CONSTANT FittedPanel panel) {
  Tile<1>& tile = LargeSharedMemory<Tile<1>>();
  const Factors factors = {panel, panel.records.ys.begin + BlockY()};
  const int tiles_down = DivideRoundingUp(factors.rows(), kMaxTileRows);
  const int first_row = BlockX() % tiles_down * kMaxTileRows;
  ListStrands(tile, factors, first_row, BlockX() / tiles_down * kTileColumns);
  TileSums<kMaxFragments> sums = {};
  MultiplyTile(tile, {panel.layout.naux, 0}, sums);
  StoreSums(tile, sums, first_row, DivideRoundingUp(factors.rows() - first_row, kSpan), 0);
}

__global__ __launch_bounds__(kThreads) void CompletePairs(
    const RANKMUX_GRID_CONSTANT FittedPanel panel) {
  const auto& [s, t, ys, zs] = panel.records;
  const int y = ys.begin + BlockY(), z = zs.begin + BlockX();
  const FittedPair pair = {
      panel.layout,         s, t, y, z, panel.singles_of_y.At(y), panel.pairs.At(y, z),
      panel.mirror.At(z, y)};
  if (!pair.is_valid()) return;
  const int first = pair.first_element(), length = static_cast<int>(panel.layout.row(s)) - first;
  for (int i = Thread(); i < length * panel.layout.no[t]; i += kThreads)
    pair.Complete(i / length, first + i % length);
}

FittedPanel Mirrored(FittedPanel panel) {
  std::swap(panel.records.s, panel.records.t);
  std::swap(panel.records.ys, panel.records.zs);
  std::swap(panel.singles_of_y, panel.singles_of_z);
  std::swap(panel.pairs, panel.mirror);
  return panel;
}

}  // namespace

void LaunchFitting(Stream& stream, const FittedPanel& panel) {
  const FittedPanel both[] = {panel, Mirrored(panel)};
  for (const FittedPanel& each : both) {
    const Factors factors = {each};
    const int tiles = DivideRoundingUp(factors.rows(), kMaxTileRows) *
                      DivideRoundingUp(factors.columns(), kTileColumns);
    LaunchWith<Tile<1>>(stream, MultiplyFactors, {tiles, each.records.ys.size()}, kThreads, each);
  }
  for (const FittedPanel& each : both)
    Launch(stream, CompletePairs, {each.records.zs.size(), each.records.ys.size()}, kThreads, each);
}

}  // namespace rankmux::triples::gpu

// Copies grids into the layout of bricks.h. A thread block owns a tile of the grid. Each thread
// reads one point of each chunk, and writes it to its brick and to its periodic images in the halo.

#include <cstdint>

#include "kernels/gpu/device.h"
#include "kernels/grid/gpu/batch.h"

namespace rankmux::grid::gpu {
namespace {

using namespace rankmux::gpu;

// A block for each tile.
__global__ void LayBricks(const RANKMUX_GRID_CONSTANT DeviceCalls calls, Range levels) {
  const DeviceCall& call = calls[BlockY()];
  const ResidentList& list = *call.list;
  if (list.brick_points == 0 || BlockX() >= list.Tiles(levels).size()) return;
  const Tile tile = list.tiles[list.Tiles(levels).first + BlockX()];
  const Bricks bricks = list.bricks[tile.level];
  const Lattice& lattice = list.tables.lattices[tile.level];
  const Int3 n = lattice.npts_local;
  const int period = lattice.npts_global[2], planes = std::min(n[2], period);
  const double* grid = call.grids + lattice.first_point;
  const int x = tile.origin[0] + Thread() % kTileEdge;
  const int y = tile.origin[1] + Thread() / kTileEdge % kTileEdge;
  double* column = call.copies + bricks.first_point + bricks.Position(0, x) + bricks.Position(1, y);
#pragma unroll
  for (int chunk = 0; chunk < kTileChunks; ++chunk) {
    const int z = tile.origin[2] + chunk * kChunkDepth + Thread() / (kTileEdge * kTileEdge);
    if (x >= n[0] || y >= n[1] || z >= planes) return;
    const double value = Load(grid + (int64_t{z} * n[1] + y) * n[0] + x);
    const int lowest = (z + Bricks::kHalo) % period - Bricks::kHalo;
    for (int image = lowest; image < planes + Bricks::kHalo; image += period) {
      column[bricks.Position(2, image)] = value;
    }
  }
}

}  // namespace

void LaunchLayBricks(Stream& stream, const Batch& batch, Range levels) {
  const auto tiles = [&](const ResidentList& list) {
    return list.brick_points > 0 ? list.Tiles(levels).size() : 0;
  };
  Launch(stream, LayBricks, batch.BlocksFor(tiles), kTilePoints / kTileChunks, batch.calls, levels);
}

}  // namespace rankmux::grid::gpu

// The collocate sweep. A warp owns a private copy of one tile, in registers: each lane has whole
// columns along z. It works through a VisitRun, some of the tasks that touch the tile, and writes
// the copy once. A second kernel adds the copies of each tile in a fixed order, without atomics.
//
// The warp takes several visits at a time. First one lane for each visit stages it in shared
// memory. Then all lanes work through the visits together: a lane reduces the polynomial to one in
// z for each of its columns, and pays degree + 1 multiply-adds for each point, the last predicated.
//
// The sweep is bound by instruction issue. On water, about half of the time goes to the points, of
// which whole chunks hold over twice as many as the tasks need. Most of the rest goes to staging
// and to reducing the polynomials.

#include <cstdint>

#include "kernels/gpu/device.h"
#include "kernels/grid/gpu/batch.h"
#include "kernels/grid/gpu/collocate_spheres.h"
#include "kernels/grid/gpu/collocate_stencils.h"
#include "kernels/grid/gpu/degree.h"

namespace rankmux::grid::gpu {
namespace {

// The visits that a warp stages at a time. GPUs with 64 lanes have 64 KB of shared memory for all
// resident warps, so a visit for each lane would leave most of their SIMDs without a warp.
constexpr int kStaged = kWarpSize == 32 ? 32 : 16;

__device__ __forceinline__ LoadedVisit ArrivalOf(const DeviceCall& call, Visit visit) {
  const PlacedTask task = Load(call.list->placed + visit.task());
  const Vec3& centre = task.footprint.outline.centre;
  const Int3 offsets = visit.offsets();
  return {.footprint = task.footprint,
          .damping = task.damping,
          .polynomial =
              call.gridded + call.list->by_shape.FirstCoefficient(task.slot, call.extra_degree),
          .degree = task.footprint.degree + call.extra_degree,
          .chunks = visit.chunks(),
          .offsets = offsets,
          .origin = {offsets[0] - centre[0], offsets[1] - centre[1], offsets[2] - centre[2]}};
}

template <class Rule, int kMax>
__global__ void RANKMUX_BOUNDS(kWarpSize, CollocateBlocks(kMax))
    SweepRuns(const RANKMUX_GRID_CONSTANT DeviceCalls calls, Band band, Range levels) {
  __shared__ typename Rule::Staged staged[kStaged];

  const DeviceCall& call = calls[BlockY()];
  const ResidentList& list = *call.list;
  const Range range = list.band_visit_runs.Of(band, levels);
  if (BlockX() >= range.size()) return;
  Beat(call.heartbeat);
  const VisitRun run = list.visit_runs[range.first + BlockX()];
  const Rule rule(list.tables, list.tiles[run.tile]);
  const int count = run.num_visits;

  ColumnSums sums = {};
  const Visit* visits = list.visits + run.first_visit;
  Visit visit = visits[std::min(Lane(), count - 1)];
  for (int first = 0; first < count; first += kStaged) {
    // Lanes beyond the end repeat the last visit.
    const Visit next = visits[std::min(first + kStaged + Lane(), count - 1)];
    if (Lane() < kStaged) rule.Stage(ArrivalOf(call, visit), staged[Lane()]);
    visit = next;
    SyncWarp();
    rule.template AddAll<kMax>(staged, staged + std::min(+kStaged, count - first), sums);
    SyncWarp();
  }

  double* copy = call.copies + int64_t{run.copy} * kTilePoints + (LaneY() * kTileEdge + LaneX());
#pragma unroll
  for (int c = 0; c < kColumns; ++c) {
#pragma unroll
    for (int n = 0; n < kTileDepth; ++n) copy[n * kTileColumns + c * kTileEdge] = sums[c][n];
  }
}

// Sums the private copies of each tile into the grid. A thread block takes one chunk of a tile, and
// a thread one point.
__global__ void AddCopies(const RANKMUX_GRID_CONSTANT DeviceCalls calls, Range levels) {
  const DeviceCall& call = calls[BlockY()];
  const Range range = call.list->Tiles(levels);
  if (BlockX() / kTileChunks >= range.size()) return;
  const Tile tile = call.list->tiles[range.first + BlockX() / kTileChunks];
  const Lattice& lattice = call.list->tables.lattices[tile.level];
  const int point = BlockX() % kTileChunks * kChunkDepth * kTileColumns + Thread();
  const int x = tile.origin[0] + point % kTileEdge;
  const int y = tile.origin[1] + point / kTileEdge % kTileEdge;
  const int z = tile.origin[2] + point / kTileColumns;
  const Int3 &local = lattice.npts_local, &global = lattice.npts_global;
  if (x >= local[0] || y >= local[1] || z >= local[2]) return;

  double sum = 0;
  if (x < global[0] && y < global[1] && z < global[2]) {
    const double* copies = call.copies + int64_t{tile.first_copy} * kTilePoints + point;
#pragma unroll 8
    for (int64_t s = 0; s < tile.num_copies; ++s) sum += Load(copies + s * kTilePoints);
  }
  call.grids[lattice.first_point + (int64_t{z} * local[1] + y) * local[0] + x] = sum;
}

}  // namespace

void LaunchCollocate(Stream& stream, const Batch& batch, Band band, Range levels) {
  const auto visit_runs = [&](const ResidentList& list) {
    return list.band_visit_runs.Of(band, levels).size();
  };
  WithMaxDegree(batch.MaxDegree(band), [&](auto max) {
    Launch(stream, band.spheres ? SweepRuns<SphereRule, max()> : SweepRuns<StencilRule, max()>,
           batch.BlocksFor(visit_runs), kWarpSize, batch.calls, band, levels);
  });
}

void LaunchAddCopies(Stream& stream, const Batch& batch, Range levels) {
  const auto chunks = [&](const ResidentList& list) {
    return list.Tiles(levels).size() * kTileChunks;
  };
  Launch(stream, AddCopies, batch.BlocksFor(chunks), kChunkDepth * kTileColumns, batch.calls,
         levels);
}

}  // namespace rankmux::grid::gpu

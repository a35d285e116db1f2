// A task list as it lies on the device. Its tasks are kept in three orders: by place for the
// sweeps, by group for the basis transforms, and by block for the sums into hab.

#ifndef RANKMUX_KERNELS_GRID_GPU_RESIDENT_LIST_H_
#define RANKMUX_KERNELS_GRID_GPU_RESIDENT_LIST_H_

#include <array>
#include <cstdint>

#include "base/rounding.h"
#include "kernels/grid/assembly.h"
#include "kernels/grid/gpu/band.h"
#include "kernels/grid/gpu/bricks.h"
#include "kernels/grid/gpu/tuning.h"
#include "kernels/grid/shape_order.h"
#include "kernels/grid/tables.h"

namespace rankmux::grid::gpu {

struct alignas(16) PlacedTask {
  Footprint footprint;
  Slot slot;
  Vec3 damping;  // GaussianWalk::Damping for each axis.
};

// The overlap of one periodic image of a task with one tile. It is packed by hand, because the
// compiler would take bit fields apart into bytes.
struct Visit {
  // `task` indexes ListArrays::placed. `chunks` has a bit for each chunk of the tile that the task
  // may reach. `offsets` lead from the task's corner to the tile's origin.
  static constexpr Visit Of(uint32_t task, uint32_t chunks, const Int3& offsets) {
    return {task | chunks << 25,
            (offsets[0] & 1023) | (offsets[1] & 1023) << 10 | offsets[2] << 20};
  }

  constexpr int task() const { return static_cast<int>(low % (1 << 25)); }
  constexpr int chunks() const { return static_cast<int>(low >> 25); }
  constexpr Int3 offsets() const { return {high << 22 >> 22, high << 12 >> 22, high >> 20}; }

  alignas(8) uint32_t low;
  int32_t high;
};
static_assert(sizeof(Visit) == 8 && kMaxTasks <= 1 << 25 && kTileChunks <= 7);
static_assert(kMaxRadiusSteps + 2 + kTileDepth <= 1 << 9);

// A box of kTileEdge x kTileEdge x kTileDepth points of one level, and where its private copies lie
// in DeviceCall::copies.
struct Tile {
  int32_t level;
  Int3 origin;
  int32_t first_copy;
  int32_t num_copies;
};

// Consecutive visits of one tile and band, which one warp sums into a private copy of it.
struct VisitRun {
  int32_t tile;
  int32_t copy;  // The index of that copy. The copies of one tile are consecutive.
  int32_t first_visit;
  int32_t num_visits;
};

constexpr Int3 TilesOf(const Level& level) {
  return {DivideRoundingUp(level.npts_local[0], kTileEdge),
          DivideRoundingUp(level.npts_local[1], kTileEdge),
          DivideRoundingUp(level.npts_local[2], kTileDepth)};
}

// Up to kSumThreads elements of a block of hab.
struct Piece {
  int32_t block;
  int32_t first_element;
};

struct ListArrays {
  Tables tables;
  ByShape by_shape;
  const TaskRun* runs;
  const Piece* pieces;
  const Summand* summands;   // By block.
  const PlacedTask* placed;  // By band, level and place.
  const Visit* visits;       // By tile, band and degree.
  const Tile* tiles;
  const VisitRun* visit_runs;  // By band and level, the long ones first.
};

struct ResidentList : ListArrays {
  constexpr Range Tiles(Range levels) const {
    return {first_tile[levels.first], first_tile[levels.last + 1] - 1};
  }

  int32_t num_tasks;
  int32_t num_atoms;
  int32_t num_blocks;
  int32_t usual_degree;  // The lowest degree that at most an eighth of the tasks exceed.
  int64_t matrix_length;
  int64_t cab_size;
  int64_t brick_points;  // The doubles in the bricks of all levels. Zero in a skewed cell.

  // Indexed by level. A level beyond the list's last has no tiles, and bricks of size zero.
  std::array<int32_t, kMaxLevels + 1> first_tile;
  std::array<Bricks, kMaxLevels> bricks;

  // For each Part, its range of `runs` and of `pieces`.
  std::array<Range, kNumParts> part_runs, part_pieces;

  // For each band: its highest degree without derivatives, and its ranges of `placed` and of
  // `visit_runs`.
  std::array<int8_t, Band::kNumIds> max_degree;
  BandStarts band_tasks, band_visit_runs;
};

}  // namespace rankmux::grid::gpu

#endif  // RANKMUX_KERNELS_GRID_GPU_RESIDENT_LIST_H_

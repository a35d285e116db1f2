// The kernels that build a plan; planning.h describes each. A thread handles one task, or in
// FindStarts one binary search. Threads are independent, and use no shared memory.

#include "base/rounding.h"
#include "kernels/gpu/device.h"
#include "kernels/grid/gpu/planning.h"

namespace rankmux::grid::gpu {
namespace {

using rankmux::gpu::GlobalThread;

__device__ Band BandOf(const Tables& tables, const Task& task) {
  return Band::Of(tables.PartOf(tables.blocks[task.block]), tables.FollowsSphereRule(task),
                  tables.ShapeOf(task));
}

// The sort key of kByPlace: the band and the level, then a Morton code of the task's corner.
__device__ uint32_t PlaceKey(const Tables& tables, const Task& task) {
  const Int3 corner = tables.FootprintOf(task).corner;
  uint32_t key = BandOf(tables, task).id() * kMaxLevels + task.level;
  for (int bit = kPlaceBits / 3; bit > 0; --bit) {
    for (int d = 0; d < 3; ++d) key = key << 1 | (corner[d] >> bit & 1);
  }
  return key;
}

__global__ void WriteKeys(PlanArrays arrays, Order order, KeysAndValues out) {
  const int i = GlobalThread();
  if (i >= arrays.num_tasks) return;
  const Task& task = arrays.tasks[i];
  out.keys[i] = order == kByGroup   ? arrays.group_of_id[arrays.tables.GroupIdOf(task)]
                : order == kByBlock ? task.block
                                    : PlaceKey(arrays.tables, task);
  out.values[i] = i;
}

__device__ PlacedTask Placed(const Tables& tables, const Task& task, Slot slot) {
  const Footprint footprint = tables.FootprintOf(task);
  const auto damping = [&](int axis) {
    return GaussianWalk::Damping(footprint.zetp, tables.lattices[footprint.level].metric, axis);
  };
  return {footprint, slot, {damping(0), damping(1), damping(2)}};
}

__global__ void WriteRecords(PlanArrays arrays, Order order, KeysAndValues sorted) {
  const int i = GlobalThread();
  if (i >= arrays.num_tasks) return;
  const Task& task = arrays.tasks[sorted.values[i]];
  Slot& slot = arrays.slots[sorted.values[i]];
  if (order == kByGroup) {
    const auto group = static_cast<int32_t>(sorted.keys[i]);
    arrays.pairs[i] = arrays.tables.PairOf(task);
    slot = {group, i - arrays.by_shape.groups[group].first_task};
  } else if (order == kByBlock) {
    arrays.summands[i] = SummandOf(arrays.tables, arrays.by_shape, slot);
  } else {
    arrays.placed[i] = Placed(arrays.tables, task, slot);
  }
}

// Calls visit(tile, offset of its origin, offsets that the task may touch in it) along one axis.
template <class Visitor>
__device__ void ForEachTile(const Footprint& footprint, const Lattice& lattice, int axis, int edge,
                            Visitor visit) {
  ForEachImage(footprint, lattice, axis, [&](Range indices, int corner) {
    for (int tile = indices.first / edge; tile <= indices.last / edge; ++tile) {
      const Range covered = {tile * edge, tile * edge + edge - 1};
      visit(tile, covered.first - corner, (covered & indices) - corner);
    }
  });
}

// A bit for each chunk of a tile that the task may touch. `box` is what the tile has of the task's
// offsets, and `z` the offset of its first plane.
__device__ uint32_t ChunksOf(const Outline& outline, const Mat3& metric, const int16_t* stencils,
                             const Box& box, int z) {
  if (!outline.is_sphere()) {
    const auto nearest = [](Range offsets) { return std::clamp(0, offsets.first, offsets.last); };
    const Range planes =
        (StencilColumn(outline, stencils, nearest(box[0]), nearest(box[1])) & box[2]) - z;
    if (planes.empty()) return 0;
    return BitsOf({planes.first / kChunkDepth, planes.last / kChunkDepth}, kTileChunks);
  }
  uint32_t chunks = 0;
  for (int c = 0; c < kTileChunks; ++c) {
    const Range part = box[2] & (Range{0, kChunkDepth - 1} + (z + c * kChunkDepth));
    if (!part.empty() && MayTouch(outline, metric, {box[0], box[1], part})) chunks |= 1 << c;
  }
  return chunks;
}

__global__ void FindVisits(PlanArrays arrays, const uint32_t* place_keys, KeysAndValues out) {
  const int i = GlobalThread();
  if (i >= arrays.num_tasks) return;
  const Footprint footprint = arrays.placed[i].footprint;
  const Lattice& lattice = arrays.tables.lattices[footprint.level];
  const Mat3 metric = lattice.metric;
  const Int3 tiles = TilesOf(lattice);
  const uint32_t band = (place_keys[i] >> kPlaceBits) / kMaxLevels;
  uint64_t& first_visit = arrays.first_visits[arrays.by_shape.Index(arrays.placed[i].slot)];
  uint64_t next = out.keys != nullptr ? first_visit : 0;

  ForEachTile(footprint, lattice, 2, kTileDepth, [&](int tz, int z, Range zs) {
    ForEachTile(footprint, lattice, 1, kTileEdge, [&](int ty, int y, Range ys) {
      ForEachTile(footprint, lattice, 0, kTileEdge, [&](int tx, int x, Range xs) {
        const uint32_t chunks =
            ChunksOf(footprint.outline, metric, arrays.tables.stencils, {xs, ys, zs}, z);
        if (chunks == 0) return;
        if (out.keys != nullptr) {
          const int tile =
              arrays.first_tile[footprint.level] + (tz * tiles[1] + ty) * tiles[0] + tx;
          out.keys[next] = tile * Band::kNumIds + band;
          reinterpret_cast<Visit*>(out.values)[next] = Visit::Of(i, chunks, {x, y, z});
        }
        ++next;
      });
    });
  });
  if (out.keys == nullptr) first_visit = next;
}

__global__ void FindStarts(const uint32_t* sorted_keys, int num_keys, int shift, int count,
                           int32_t* starts) {
  const int value = GlobalThread();
  if (value >= count) return;
  int low = 0;
  for (int high = num_keys; low < high;) {
    const int middle = low + (high - low) / 2;
    if (sorted_keys[middle] >> shift < static_cast<uint32_t>(value)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  starts[value] = low;
}

template <class Kernel, class... Arguments>
void LaunchOver(Stream& stream, int threads, Kernel* kernel, const Arguments&... arguments) {
  rankmux::gpu::Launch(stream, kernel, {DivideRoundingUp(threads, kPlanningThreads)},
                       kPlanningThreads, arguments...);
}

}  // namespace

void LaunchWriteKeys(Stream& stream, const PlanArrays& arrays, Order order, KeysAndValues out) {
  LaunchOver(stream, arrays.num_tasks, WriteKeys, arrays, order, out);
}

void LaunchWriteRecords(Stream& stream, const PlanArrays& arrays, Order order,
                        KeysAndValues sorted) {
  LaunchOver(stream, arrays.num_tasks, WriteRecords, arrays, order, sorted);
}

void LaunchFindVisits(Stream& stream, const PlanArrays& arrays, const uint32_t* place_keys,
                      KeysAndValues out) {
  LaunchOver(stream, arrays.num_tasks, FindVisits, arrays, place_keys, out);
}

void LaunchFindStarts(Stream& stream, const uint32_t* sorted_keys, int num_keys, int shift,
                      int count, int32_t* starts) {
  LaunchOver(stream, count, FindStarts, sorted_keys, num_keys, shift, count, starts);
}

}  // namespace rankmux::grid::gpu

// How both integrate sweeps hand out their tasks. The outputs are the moments of tasks, so a warp
// owns a task and only reads the grid: there are no atomics on results, and no partial sums.

#ifndef RANKMUX_KERNELS_GRID_GPU_WARP_TASKS_H_
#define RANKMUX_KERNELS_GRID_GPU_WARP_TASKS_H_

#include "base/rounding.h"
#include "kernels/gpu/device.h"
#include "kernels/grid/gpu/batch.h"
#include "kernels/grid/gpu/taper.h"

namespace rankmux::grid::gpu {

using namespace rankmux::gpu;

// The tasks of one launch, given by band and levels, and how they are cut into a portion for each
// thread block. The tasks of a portion are neighbours in space.
struct Portions {
  Band band;
  Range levels;
  Taper sizes;
};
static_assert(sizeof(DeviceCalls) + sizeof(Portions) <= 4096);

// Chooses the sizes of the portions. Few tasks get smaller portions, so that they fill the device.
inline Portions PortionsOf(const Batch& batch, Band band, Range levels, int threads,
                           int most_per_warp) {
  const int warps = threads / kWarpSize;
  const Blocks tasks = batch.BlocksFor(
      [&](const ResidentList& list) { return list.band_tasks.Of(band, levels).size(); });
  const int per_warp =
      std::clamp(tasks.x / DivideRoundingUp(kWarpsToFill, tasks.y), 1, most_per_warp);
  return {band, levels, {warps * per_warp, warps * std::min(per_warp, kLastTasksPerWarp)}};
}

inline Blocks BlocksFor(const Batch& batch, const Portions& portions) {
  return batch.BlocksFor([&](const ResidentList& list) {
    return portions.sizes.Count(list.band_tasks.Of(portions.band, portions.levels).size());
  });
}

// The shared memory that ForEachTask takes, with room for alignment.
constexpr int OrderBytes(int max_tasks) { return 16 + 2 * max_tasks * int{sizeof(int)}; }

// Calls sweep(footprint, degree, moments) in one warp for each task of this block's portion. A warp
// takes a task when it becomes free, the largest first, so that all warps end together.
template <int kMaxTasks, class Sweep>
__device__ __forceinline__ void ForEachTask(const DeviceCall& call, const Portions& portions,
                                            Sweep sweep) {
  __shared__ int next, keys[kMaxTasks], order[kMaxTasks];

  const Range all = call.list->band_tasks.Of(portions.band, portions.levels);
  if (BlockX() >= portions.sizes.Count(all.size())) return;
  const int first = all.first + portions.sizes.Before(BlockX(), all.size());
  const int count = all.first + portions.sizes.Before(BlockX() + 1, all.size()) - first;
  const PlacedTask* const tasks = call.list->placed;
  if (Warp() == 0) Beat(call.heartbeat);
  if (Thread() == 0) next = 0;
  if (Thread() < count)
    keys[Thread()] = tasks[first + Thread()].footprint.box[2].size() * kMaxTasks - Thread();
  __syncthreads();
  if (Thread() < count) {
    int rank = 0;
    for (int i = 0; i < count; ++i) rank += keys[i] > keys[Thread()] ? 1 : 0;
    order[rank] = first + Thread();
  }
  __syncthreads();
  while (true) {
    const int rank = static_cast<int>(WarpOr(Lane() == 0 ? atomicAdd(&next, 1) : 0));
    if (rank >= count) return;
    const PlacedTask& task = tasks[order[rank]];
    sweep(task.footprint, task.footprint.degree + call.extra_degree,
          call.gridded + call.list->by_shape.FirstCoefficient(task.slot, call.extra_degree));
  }
}

}  // namespace rankmux::grid::gpu

#endif  // RANKMUX_KERNELS_GRID_GPU_WARP_TASKS_H_

// How both integrate sweeps hand out their tasks. The outputs are the moments of tasks, so a warp
// owns a task and only reads the grid: there are no atomics on results, and no partial sums.

#ifndef RANKMUX_KERNELS_GRID_GPU_WARP_TASKS_H_
#define RANKMUX_KERNELS_GRID_GPU_WARP_TASKS_H_

#include "kernels/gpu/device.h"
#include "kernels/grid/gpu/batch.h"

namespace rankmux::grid::gpu {

using namespace rankmux::gpu;

// Tasks that are neighbours in space, `per_block` of them for each thread block.
struct Portions {
  Band band;
  Range levels;
  int per_block;
};
static_assert(sizeof(Jobs) + sizeof(Portions) <= 4096);

// A short list is spread over more blocks.
inline Portions PortionsOf(const Batch& batch, Band band, Range levels, int threads,
                           int most_per_warp) {
  const int warps = threads / kWarpSize;
  const Blocks tasks = batch.Cover(
      [&](const ResidentList& list) { return list.band_tasks.Of(band, levels).size(); });
  return {band, levels, warps * std::clamp(tasks.x / kWarpsToFill * tasks.y, 1, most_per_warp)};
}

inline Blocks BlocksFor(const Batch& batch, const Portions& portions) {
  return batch.Cover([&](const ResidentList& list) {
    return DivideRoundingUp(list.band_tasks.Of(portions.band, portions.levels).size(),
                            portions.per_block);
  });
}

// Calls sweep(footprint, degree, moments) in one warp for each task of this block. Tasks differ in
// size, so warps take them as they become free.
template <class Sweep>
__device__ __forceinline__ void ForEachTask(const Job& job, const Portions& portions, Sweep sweep) {
  __shared__ int next;

  const Range all = job.list->band_tasks.Of(portions.band, portions.levels);
  const Range tasks =
      all & (Range{0, portions.per_block - 1} + (all.first + BlockX() * portions.per_block));
  if (Thread() == 0) next = tasks.first;
  __syncthreads();
  while (true) {
    const int index = static_cast<int>(WarpOr(Lane() == 0 ? atomicAdd(&next, 1) : 0));
    if (index > tasks.last) return;
    const PlacedTask& task = job.list->placed[index];
    sweep(task.footprint, task.footprint.degree + job.extra_degree,
          job.gridded + job.list->by_shape.FirstCoefficient(task.slot, job.extra_degree));
  }
}

}  // namespace rankmux::grid::gpu

#endif  // RANKMUX_KERNELS_GRID_GPU_WARP_TASKS_H_

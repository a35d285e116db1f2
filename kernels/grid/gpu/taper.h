// How many tasks each thread block of a launch takes: its portion. Warps fall idle at the end of a
// portion, which favours large portions, and multiprocessors fall idle at the end of the launch,
// which favours small ones. So portions shrink linearly from the first block to the last.

#ifndef RANKMUX_KERNELS_GRID_GPU_TAPER_H_
#define RANKMUX_KERNELS_GRID_GPU_TAPER_H_

#include <algorithm>
#include <cstdint>

#include "base/rounding.h"

namespace rankmux::grid::gpu {

struct Taper {
  int largest, smallest;

  // The number of portions.
  constexpr int Count(int tasks) const { return DivideRoundingUp(2 * tasks, largest + smallest); }

  // The number of tasks before `portion`, which may be Count(tasks). Requires tasks > 0.
  constexpr int Before(int portion, int tasks) const {
    const int64_t shrinkage = int64_t{largest - smallest} * portion * portion / Count(tasks) / 2;
    return static_cast<int>(std::min<int64_t>(int64_t{largest} * portion - shrinkage, tasks));
  }
};

}  // namespace rankmux::grid::gpu

#endif  // RANKMUX_KERNELS_GRID_GPU_TAPER_H_

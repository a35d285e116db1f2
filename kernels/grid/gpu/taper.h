// How many tasks each thread block of a launch takes. Warps are idle at the end of a portion, which
// favours large ones, and multiprocessors at the end of the launch, which favours small ones. So
// portions shrink evenly from the first block to the last.

#ifndef RANKMUX_KERNELS_GRID_GPU_TAPER_H_
#define RANKMUX_KERNELS_GRID_GPU_TAPER_H_

#include <algorithm>
#include <cstdint>

#include "base/rounding.h"

namespace rankmux::grid::gpu {

struct Taper {
  int largest, smallest;

  constexpr int Count(int tasks) const { return DivideRoundingUp(2 * tasks, largest + smallest); }

  // The tasks before a portion, which may be the one after the last. There must be some tasks.
  constexpr int Before(int portion, int tasks) const {
    const int64_t shrinkage = int64_t{largest - smallest} * portion * portion / Count(tasks) / 2;
    return static_cast<int>(std::min<int64_t>(int64_t{largest} * portion - shrinkage, tasks));
  }
};

}  // namespace rankmux::grid::gpu

#endif  // RANKMUX_KERNELS_GRID_GPU_TAPER_H_

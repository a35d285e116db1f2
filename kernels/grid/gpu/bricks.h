// The copy of a grid from which integrate reads tasks of the stencil rule. A brick is 4 x 4 points
// of one plane and fills a cache line, so that the neighbouring columns that a warp reads touch few
// lines wherever they lie. Bricks with the same x and y follow each other along z, with a halo of
// periodic images at both ends, so that a walk along z never wraps.

#ifndef RANKMUX_KERNELS_GRID_GPU_BRICKS_H_
#define RANKMUX_KERNELS_GRID_GPU_BRICKS_H_

#include <cstdint>

#include "base/rounding.h"
#include "kernels/grid/cartesian.h"

namespace rankmux::grid::gpu {

struct Bricks {
  static constexpr int kEdge = 4;
  static constexpr int kPoints = kEdge * kEdge;
  static constexpr int kHalo = 15;  // The planes of periodic images at each end.

  int64_t first_point = 0;  // Where this level starts when all lie end to end.
  int64_t column_size = 0, row_size = 0, size = 0;

  Bricks() = default;
  constexpr Bricks(const Int3& points, int64_t first_point)
      : first_point(first_point),
        column_size(int64_t{kPoints} * (points[2] + 2 * kHalo)),
        row_size(column_size * DivideRoundingUp(points[0], kEdge)),
        size(row_size * DivideRoundingUp(points[1], kEdge)) {}

  // A point lies at first_point plus the sum of Position over its three indices. `size` must be
  // below 2^31.
  constexpr uint32_t Position(int axis, uint32_t index) const {
    return axis == 0   ? index / kEdge * static_cast<uint32_t>(column_size) + index % kEdge
           : axis == 1 ? index / kEdge * static_cast<uint32_t>(row_size) + index % kEdge * kEdge
                       : (index + kHalo) * kPoints;
  }
};

}  // namespace rankmux::grid::gpu

#endif  // RANKMUX_KERNELS_GRID_GPU_BRICKS_H_

#ifndef RANKMUX_KERNELS_GRID_LATTICE_H_
#define RANKMUX_KERNELS_GRID_LATTICE_H_

#include <cmath>
#include <cstdint>

#include "kernels/backend/host_device.h"
#include "kernels/grid/problem.h"

namespace rankmux::grid {

// A level, with what the kernels derive from it. shift_local is reduced to one period.
struct Lattice : Level {
  Mat3 metric;          // dh . dh^T, which measures distances in grid coordinates.
  Vec3 steps_per_bohr;  // How far a sphere of radius 1 reaches along each axis.
  double finest_step;   // The least diagonal element of dh.
  double finest_steps_per_bohr;
  double least_radius;  // Smaller tasks are dropped.
  int64_t first_point;  // Where this level starts when all grids lie end to end.

  // The stencil rule rounds a radius up to this many of the finest steps.
  RANKMUX_HOST_DEVICE int RadiusInSteps(double radius) const {
    const double exact = radius * finest_steps_per_bohr;
    const int below = static_cast<int>(exact);
    return below + (below < exact || below == 0 ? 1 : 0);
  }

  // How many whole steps along an axis fit in the root of `squared`, by the stencil rule.
  RANKMUX_HOST_DEVICE int Reach(double squared, int axis) const {
    return static_cast<int>(1e-8 + std::sqrt(squared > 0 ? squared : 0) * dh_inv[axis][axis]);
  }
};

// In an orthorhombic list the off-diagonal elements, which are at most rounding errors, become
// zero.
Lattice MakeLattice(const Level& level, bool orthorhombic, int64_t first_point);

}  // namespace rankmux::grid

#endif  // RANKMUX_KERNELS_GRID_LATTICE_H_

#include "kernels/grid/lattice.h"

#include <algorithm>

#include "kernels/grid/cartesian.h"

namespace rankmux::grid {

Lattice MakeLattice(const Level& level, bool orthorhombic, int64_t first_point) {
  Lattice lattice = {level};
  Mat3& dh = lattice.dh;
  Mat3& inverse = lattice.dh_inv;
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) {
      lattice.least_radius = std::max(lattice.least_radius, std::abs(dh[i][j]) / 2);
      if (orthorhombic && i != j) dh[i][j] = inverse[i][j] = 0;
    }
  }
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) {
      lattice.metric[i][j] = dh[i][0] * dh[j][0] + dh[i][1] * dh[j][1] + dh[i][2] * dh[j][2];
    }
    lattice.steps_per_bohr[i] = std::hypot(inverse[0][i], inverse[1][i], inverse[2][i]);
    lattice.shift_local[i] = Wrap(level.shift_local[i], level.npts_global[i]);
  }
  lattice.finest_step = std::min({dh[0][0], dh[1][1], dh[2][2]});
  lattice.finest_steps_per_bohr = 1 / lattice.finest_step;
  lattice.first_point = first_point;
  return lattice;
}

}  // namespace rankmux::grid

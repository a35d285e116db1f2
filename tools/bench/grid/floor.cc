#include "tools/bench/grid/floor.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace rankmux::tools {

double SweepFmas(const GridCapture& capture, int extra_degree) {
  const auto lmax = [&](int atom, int set) {
    return capture.kinds[capture.atom_kinds[atom]].sets[set].lmax;
  };
  double fmas = 0;
  for (const rankmux_task& task : capture.tasks) {
    if (task.radius == 0) continue;
    const auto& h = capture.levels[task.level].dh;
    double volume = 0;
    for (int i = 0; i < 3; ++i) {
      const int j = (i + 1) % 3, k = (i + 2) % 3;
      volume += h[0][i] * (h[1][j] * h[2][k] - h[1][k] * h[2][j]);
    }
    const double step = std::cbrt(std::abs(volume));
    double steps = task.radius / step;
    if (capture.orthorhombic && task.border_mask == 0) {
      // The stencil has a rounded radius and a doubled middle plane along each axis.
      const double finest = std::min({h[0][0], h[1][1], h[2][2]});
      steps = std::ceil(task.radius / finest) * finest / step + 0.75;
    }
    const double columns = std::numbers::pi * steps * steps;
    const int degree = lmax(task.iatom, task.iset) + lmax(task.jatom, task.jset) + extra_degree;
    fmas += (degree + 1) * columns * (4 * steps / 3 + (degree + 2) / 2.0);
  }
  return fmas;
}

double TransferBytes(const GridCapture& capture, int matrices) {
  int64_t doubles = matrices * capture.buffer_length;
  for (const rankmux_level& level : capture.levels) doubles += PointsOf(level);
  return static_cast<double>(doubles * sizeof(double));
}

}  // namespace rankmux::tools

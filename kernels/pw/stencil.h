// CP2K's ways to differentiate and to smooth a field. It applies most of them as stencils of 27
// points, each of which is a product of factors in reciprocal space.

#ifndef RANKMUX_KERNELS_PW_STENCIL_H_
#define RANKMUX_KERNELS_PW_STENCIL_H_

#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "kernels/backend/host_device.h"
#include "kernels/pw/field.h"

namespace rankmux::pw {

// What the weights (1, 2 c, 1), normalised, make of a wave that advances by `angle` in each step. A
// quadratic B-spline has c = 3, and a cubic one c = 2.
RANKMUX_HOST_DEVICE double Damping(double c, double angle) {
  return (c + std::cos(angle)) / (c + 1);
}

RANKMUX_HOST_DEVICE double AngleOf(int32_t miller_index, int32_t points) {
  return 2 * std::numbers::pi * miller_index / points;
}

// The factor by which those weights, along all three axes, scale the wave m. A c of zero means no
// smoothing.
RANKMUX_HOST_DEVICE double Smoothing(double c, const Int3& m, const Int3& size) {
  double factor = 1;
  for (int a = 0; a < 3 && c != 0; ++a) factor *= Damping(c, AngleOf(m[a], size[a]));
  return factor;
}

struct Differentiation {
  enum class Method : uint8_t {
    kExact,
    kInterpolating,  // The slope of the spline through the values.
    kSmoothing,      // A central difference, smoothed along the other two axes.
  };

  // The derivative along a Cartesian direction multiplies the wave m by i times this.
  RANKMUX_HOST_DEVICE double WaveNumber(int direction, const Int3& m, const Int3& size) const {
    double sum = 0;
    for (int a = 0; a < 3; ++a) sum += reciprocal[direction][a] * EffectiveIndex(a, m, size);
    return sum;
  }

  RANKMUX_HOST_DEVICE double EffectiveIndex(int a, const Int3& m, const Int3& size) const {
    if (method == Method::kExact) return m[a];
    const double angle = AngleOf(m[a], size[a]);
    const double index = std::sin(angle) / AngleOf(1, size[a]) / Damping(c, angle);
    return method == Method::kSmoothing ? index * Smoothing(c, m, size) : index;
  }

  Mat3 reciprocal;  // As in Transform.
  Method method = Method::kExact;
  double c = 0;  // As in Damping, and above 1. Unused by kExact.
};

}  // namespace rankmux::pw

#endif  // RANKMUX_KERNELS_PW_STENCIL_H_

// What the CPU and the GPU do at each point of the grid.

#ifndef RANKMUX_KERNELS_XC_POINT_H_
#define RANKMUX_KERNELS_XC_POINT_H_

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "kernels/backend/host_device.h"
#include "kernels/xc/functionals/evaluate.h"
#include "kernels/xc/grids.h"

namespace rankmux::xc {

using Vector = std::array<double, 3>;

RANKMUX_HOST_DEVICE double LengthOf(const Vector& v) {
  return std::sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]);
}

// Turns the derivative with respect to the length of a gradient into that with respect to its
// components, and adds its part of the virial to `totals`.
RANKMUX_HOST_DEVICE Vector Flux(const Vector& gradient, double length, double slope,
                                const Mixture& mixture, Totals& totals) {
  const double weight = slope / std::max(length, mixture.gradient_cutoff);
  Vector flux = {};
  for (int i = 0, next = 1; i < 3; ++i) {
    flux[i] = weight * gradient[i];
    for (int k = 0; k <= i; ++k) totals[next++] -= flux[i] * gradient[k];
  }
  return flux;
}

template <int kSpins>
RANKMUX_HOST_DEVICE void EvaluateAt(int32_t point, const Grids& grids, Totals& totals) {
  const bool has_gradient = grids.spins[0].gradient[0] != nullptr;
  Variables<kSpins> variables = {};
  std::array<Vector, kSpins> gradients = {};
  Vector total = {};
  for (int s = 0; s < kSpins; ++s) {
    const Grids::OfSpin& spin = grids.spins[s];
    variables.rho[s] = spin.rho[point];
    if (spin.tau != nullptr) variables.tau[s] = spin.tau[point];
    for (int k = 0; k < 3 && has_gradient; ++k)
      total[k] += gradients[s][k] = spin.gradient[k][point];
    if (kSpins > 1) variables.spin_norm[s] = LengthOf(gradients[s]);
  }
  variables.norm = LengthOf(total);

  const Evaluation<kSpins> result = Evaluate(grids.mixture, variables);
  totals[0] += result.energy;
  for (int s = 0; s < kSpins; ++s) {
    grids.spins[s].rho[point] = result.slope.rho[s];
    if (grids.spins[s].tau != nullptr) grids.spins[s].tau[point] = result.slope.tau[s];
  }
  if (!has_gradient) return;

  const Vector shared = Flux(total, variables.norm, result.slope.norm, grids.mixture, totals);
  for (int s = 0; s < kSpins; ++s) {
    const Vector own = kSpins > 1 ? Flux(gradients[s], variables.spin_norm[s],
                                         result.slope.spin_norm[s], grids.mixture, totals)
                                  : Vector();
    for (int k = 0; k < 3; ++k) grids.spins[s].gradient[k][point] = shared[k] + own[k];
  }
}

}  // namespace rankmux::xc

#endif  // RANKMUX_KERNELS_XC_POINT_H_

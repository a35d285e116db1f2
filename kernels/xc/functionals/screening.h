// Which points CP2K and libxc skip, and the floors that they put under the variables of the others.
// These rules are part of CP2K's results. Each function returns whether the point counts.

#ifndef RANKMUX_KERNELS_XC_FUNCTIONALS_SCREENING_H_
#define RANKMUX_KERNELS_XC_FUNCTIONALS_SCREENING_H_

#include <cmath>

#include "kernels/backend/host_device.h"
#include "kernels/xc/functionals/dual.h"
#include "kernels/xc/functionals/mixture.h"
#include "kernels/xc/functionals/point.h"

namespace rankmux::xc::formulas {

// CP2K's floor under the variables of a point with two spins.
inline constexpr double kSpinFloor = 1e4 * kEpsilon;

// Tests the total density, in which a negative spin density counts as zero, and then raises each
// spin's density to `floor`.
template <int kSpins>
RANKMUX_HOST_DEVICE bool ScreenDensity(Point<kSpins>& point, const Mixture& mixture, double floor) {
  if constexpr (kSpins == 1) {
    return point.rho.value > mixture.density_cutoff;
  } else {
    const double total = fmax(point.up.rho.value, 0.0) + fmax(point.down.rho.value, 0.0);
    Raise(point.up.rho, floor);
    Raise(point.down.rho, floor);
    return total > mixture.density_cutoff;
  }
}

// Puts a floor under the norm whose square is `sigma`.
template <unsigned kVariable>
RANKMUX_HOST_DEVICE void RaiseNorm(Dual<kVariable>& sigma, double floor) {
  if (sigma.value < floor * floor) sigma = Pow<2>(Dual<kVariable>{floor, {1}});
}

// The defaults of one of libxc's functionals. CP2K does not change them.
struct LibxcThresholds {
  double rho;
  double sigma;  // The square of libxc's sigma_threshold, so rho^(8/3).
  double tau = 1e-20;
};

// CP2K's floor under tau, which is von Weizsaecker's, and then libxc's limits.
template <typename Electrons>
RANKMUX_HOST_DEVICE void LimitChannel(Electrons& channel, const LibxcThresholds& thresholds) {
  Raise(channel.tau, channel.sigma.value / (8 * channel.rho.value));
  channel.has_exchange = channel.rho.value > thresholds.rho;
  Raise(channel.rho, thresholds.rho);
  Raise(channel.sigma, thresholds.sigma);
  Raise(channel.tau, thresholds.tau);
  Lower(channel.sigma, 8 * channel.rho.value * channel.tau.value);
}

// A meta-GGA of libxc, as CP2K calls it.
RANKMUX_HOST_DEVICE bool ScreenLibxcMetaGga(Point<1>& point, const Mixture& mixture,
                                            const LibxcThresholds& thresholds) {
  if (!ScreenDensity(point, mixture, 0) || !(point.tau.value > mixture.tau_cutoff)) return false;
  if (point.rho.value < thresholds.rho) return false;
  LimitChannel(point, thresholds);
  point.has_exchange = point.rho.value / 2 > thresholds.rho;
  return true;
}

RANKMUX_HOST_DEVICE bool ScreenLibxcMetaGga(Point<2>& point, const Mixture& mixture,
                                            const LibxcThresholds& thresholds) {
  const double tau = fmax(point.up.tau.value, 0.0) + fmax(point.down.tau.value, 0.0);
  if (!ScreenDensity(point, mixture, kSpinFloor) || !(tau > mixture.tau_cutoff)) return false;
  const double rho = point.total_rho().value;
  if (rho < thresholds.rho) return false;

  RaiseNorm(point.sigma, kSpinFloor);
  RaiseNorm(point.up.sigma, kSpinFloor);
  RaiseNorm(point.down.sigma, kSpinFloor);
  Raise(point.up.tau, kSpinFloor);
  Raise(point.down.tau, kSpinFloor);

  // libxc is given the product of the two spins' gradients, and bounds it by their mean square.
  const double product = (point.sigma.value - point.up.sigma.value - point.down.sigma.value) / 2;
  LimitChannel(point.up, thresholds);
  LimitChannel(point.down, thresholds);
  const double mean = (point.up.sigma.value + point.down.sigma.value) / 2;
  point.sigma.value =
      point.up.sigma.value + 2 * fmin(fmax(product, -mean), mean) + point.down.sigma.value;
  Raise(point.sigma, 0);

  // libxc returns the energy per electron, which CP2K multiplies by its own density.
  point.energy_weight = rho / point.total_rho().value;
  return true;
}

}  // namespace rankmux::xc::formulas

#endif  // RANKMUX_KERNELS_XC_FUNCTIONALS_SCREENING_H_

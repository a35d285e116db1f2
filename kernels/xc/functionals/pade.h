// The local density approximation as a rational function of r_s, exchange and correlation together.
// Goedecker, Teter and Hutter, Phys. Rev. B 54, 1703 (1996), appendix.

#ifndef RANKMUX_KERNELS_XC_FUNCTIONALS_PADE_H_
#define RANKMUX_KERNELS_XC_FUNCTIONALS_PADE_H_

#include "kernels/backend/host_device.h"
#include "kernels/xc/functionals/dual.h"
#include "kernels/xc/functionals/mixture.h"
#include "kernels/xc/functionals/point.h"

namespace rankmux::xc::formulas {

struct Pade {
  // CP2K tests only the sum of the spins' densities here, and leaves a negative one as it is.
  template <int kSpins>
  static RANKMUX_HOST_DEVICE bool Screen(Point<kSpins>& point, const Mixture& mixture) {
    return point.total_rho().value > mixture.density_cutoff;
  }

  template <int kSpins>
  static RANKMUX_HOST_DEVICE auto Energy(const Point<kSpins>& point) {
    const auto rho = point.total_rho();
    const auto rs = kSeitz / Cbrt(rho);
    const auto f = SpinInterpolation(Polarization<kSpins>(point));
    const auto a = Polynomial(rs, 0.4581652932831429, 2.217058676663745, 0.7405551735357053,
                              0.01968227878617998);
    const auto delta_a = Polynomial(rs, 0.119086804055547, 0.6157402568883345, 0.1574201515892867,
                                    0.003532336663397157);
    const auto b = Polynomial(rs, 1, 4.504130959426697, 1.110667363742916, 0.02359291751427506);
    const auto delta_b =
        Polynomial(rs, 0, 0.2673612973836267, 0.2052004607777787, 0.004200005045691381);
    return -rho * (a + f * delta_a) / (rs * (b + f * delta_b));
  }
};

}  // namespace rankmux::xc::formulas

#endif  // RANKMUX_KERNELS_XC_FUNCTIONALS_PADE_H_

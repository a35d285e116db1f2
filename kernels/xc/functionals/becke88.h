// Becke's exchange, with its local part: Phys. Rev. A 38, 3098 (1988), equation 8.

#ifndef RANKMUX_KERNELS_XC_FUNCTIONALS_BECKE88_H_
#define RANKMUX_KERNELS_XC_FUNCTIONALS_BECKE88_H_

#include "kernels/backend/host_device.h"
#include "kernels/xc/functionals/dual.h"
#include "kernels/xc/functionals/mixture.h"
#include "kernels/xc/functionals/point.h"

namespace rankmux::xc::formulas {

struct Becke88 {
  // CP2K tests each spin by itself, against half the cut-off.
  template <int kSpins>
  static RANKMUX_HOST_DEVICE bool Screen(Point<kSpins>& point, const Mixture& mixture) {
    if constexpr (kSpins == 1) {
      return point.rho.value > mixture.density_cutoff;
    } else {
      point.up.has_exchange = point.up.rho.value > mixture.density_cutoff / 2;
      point.down.has_exchange = point.down.rho.value > mixture.density_cutoff / 2;
      return true;
    }
  }

  template <int kSpins>
  static RANKMUX_HOST_DEVICE auto Energy(const Point<kSpins>& point) {
    return SpinScaled<Becke88>(point);
  }

  template <typename Rho, typename Sigma, typename Tau>
  static RANKMUX_HOST_DEVICE auto Unpolarized(const Rho& rho, const Sigma& sigma,
                                              const Tau& /*tau*/) {
    constexpr double kBeta = 0.0042;
    const auto cbrt_rho = Cbrt(rho);
    const auto spin_rho43 = rho * cbrt_rho / (2 * kCbrt2);
    auto x2 = sigma / Pow<2>(2 * spin_rho43);
    Raise(x2, 1e-100);  // The root has no slope at zero, though x asinh x has one.
    const auto x = Sqrt(x2);
    return UniformExchange(rho, cbrt_rho) -
           2 * kBeta * spin_rho43 * x2 / (1 + 6 * kBeta * x * Asinh(x));
  }
};

}  // namespace rankmux::xc::formulas

#endif  // RANKMUX_KERNELS_XC_FUNCTIONALS_BECKE88_H_

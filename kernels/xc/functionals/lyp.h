// The correlation of Lee, Yang and Parr, Phys. Rev. B 37, 785 (1988), in the form without a
// Laplacian: Miehlich, Savin, Stoll and Preuss, Chem. Phys. Lett. 157, 200 (1989), equation 2.

#ifndef RANKMUX_KERNELS_XC_FUNCTIONALS_LYP_H_
#define RANKMUX_KERNELS_XC_FUNCTIONALS_LYP_H_

#include "kernels/backend/host_device.h"
#include "kernels/xc/functionals/dual.h"
#include "kernels/xc/functionals/mixture.h"
#include "kernels/xc/functionals/point.h"
#include "kernels/xc/functionals/screening.h"

namespace rankmux::xc::formulas {

struct Lyp {
  template <int kSpins>
  static RANKMUX_HOST_DEVICE bool Screen(Point<kSpins>& point, const Mixture& mixture) {
    return ScreenDensity(point, mixture, 0);
  }

  template <int kSpins>
  static RANKMUX_HOST_DEVICE auto Energy(const Point<kSpins>& point) {
    if constexpr (kSpins == 1) {
      const auto rho = point.rho / 2;
      const auto sigma = point.sigma / 4;
      return OfSpins(point, rho, rho, sigma, sigma);
    } else {
      return OfSpins(point, point.up.rho, point.down.rho, point.up.sigma, point.down.sigma);
    }
  }

 private:
  template <int kSpins>
  static RANKMUX_HOST_DEVICE auto OfSpins(const Point<kSpins>& point, const auto& up,
                                          const auto& down, const auto& sigma_up,
                                          const auto& sigma_down) {
    constexpr double kA = 0.04918, kB = 0.132, kC = 0.2533, kD = 0.349;
    constexpr double kCf = 0.3 * kFermi * kFermi;
    const auto rho = point.total_rho();
    const auto cbrt_rho = Cbrt(rho);
    const auto rho83 = Pow<2>(rho * cbrt_rho);
    const auto r = 1 / cbrt_rho;
    const auto damping = 1 / (1 + kD * r);
    const auto omega = Exp(-kC * r) * damping / (rho83 * rho);
    const auto delta = (kC + kD * damping) * r;

    // The first term is 2^(11/3) C_F (up^(8/3) + down^(8/3)).
    const auto pair = 4 * kCf * rho83 * Polarization<kSpins>(point).template Mean<8>() +
                      (47 - 7 * delta) / 18 * point.sigma -
                      (2.5 - delta / 18) * (sigma_up + sigma_down) -
                      (delta - 11) / (9 * rho) * (up * sigma_up + down * sigma_down);
    const auto square = 2.0 / 3 * rho * rho;
    const auto rest =
        (square - up * up) * sigma_down + (square - down * down) * sigma_up - square * point.sigma;
    return -4 * kA * damping * up * down / rho - kA * kB * omega * (up * down * pair + rest);
  }
};

}  // namespace rankmux::xc::formulas

#endif  // RANKMUX_KERNELS_XC_FUNCTIONALS_LYP_H_

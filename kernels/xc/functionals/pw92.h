// The uniform gas's correlation energy per electron, on which other functionals build.
// Perdew and Wang, Phys. Rev. B 45, 13244 (1992), equations 8 and 10 and table I.

#ifndef RANKMUX_KERNELS_XC_FUNCTIONALS_PW92_H_
#define RANKMUX_KERNELS_XC_FUNCTIONALS_PW92_H_

#include <numbers>

#include "kernels/backend/host_device.h"
#include "kernels/xc/functionals/dual.h"
#include "kernels/xc/functionals/point.h"

namespace rankmux::xc::formulas {

// gamma of the gradient corrections: at high density, a spin's energy goes as gamma ln r_s.
inline constexpr double kGamma = (1 - std::numbers::ln2) / (kPi * kPi);

// The constant A of each of the three fits. Programs differ in how many digits they keep.
struct Pw92Amplitudes {
  double unpolarized, polarized, stiffness;
};

template <typename Number>
struct Pw92Energy {
  Number value;
  Number rs_slope;  // The derivative by r_s at constant zeta.
};

// G(r_s), with p = 1.
template <typename Number>
RANKMUX_HOST_DEVICE Pw92Energy<Number> Pw92Fit(const Number& rs, const Number& sqrt_rs, double a,
                                               double alpha1, double beta1, double beta2,
                                               double beta3, double beta4) {
  const Number q = 2 * a * sqrt_rs * Polynomial(sqrt_rs, beta1, beta2, beta3, beta4);
  const Number dq = a * Polynomial(sqrt_rs, beta1, 2 * beta2, 3 * beta3, 4 * beta4) / sqrt_rs;
  const Number factor = -2 * a * (1 + alpha1 * rs);
  const Number logarithm = Log1p(1 / q);
  return {factor * logarithm, -2 * a * alpha1 * logarithm - factor * dq / (q * (q + 1))};
}

template <typename Number, int kSpins>
RANKMUX_HOST_DEVICE Pw92Energy<Number> Pw92(const Number& rs,
                                            const Polarization<kSpins>& polarization,
                                            const Pw92Amplitudes& a) {
  const Number sqrt_rs = Sqrt(rs);
  const auto e0 = Pw92Fit(rs, sqrt_rs, a.unpolarized, 0.21370, 7.5957, 3.5876, 1.6382, 0.49294);
  if constexpr (kSpins == 1) {
    return e0;
  } else {
    const auto e1 = Pw92Fit(rs, sqrt_rs, a.polarized, 0.20548, 14.1189, 6.1977, 3.3662, 0.62517);
    const auto minus_alpha =
        Pw92Fit(rs, sqrt_rs, a.stiffness, 0.11125, 10.357, 3.6231, 0.88026, 0.49671);
    constexpr double kCurvature = 4 / (9 * (kCbrt2 - 1));  // f''(0)
    const Number f = SpinInterpolation(polarization);
    const Number of_e1 = f * Pow<4>(polarization.zeta());
    const Number of_alpha = (f - of_e1) / kCurvature;
    return {e0.value - minus_alpha.value * of_alpha + (e1.value - e0.value) * of_e1,
            e0.rs_slope - minus_alpha.rs_slope * of_alpha + (e1.rs_slope - e0.rs_slope) * of_e1};
  }
}

}  // namespace rankmux::xc::formulas

#endif  // RANKMUX_KERNELS_XC_FUNCTIONALS_PW92_H_

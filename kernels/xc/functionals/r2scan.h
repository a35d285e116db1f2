// r2SCAN, with libxc's constants: Furness, Kaplan, Ning, Perdew and Sun, J. Phys. Chem. Lett. 11,
// 8208 (2020). The names are those of its supporting information.

#ifndef RANKMUX_KERNELS_XC_FUNCTIONALS_R2SCAN_H_
#define RANKMUX_KERNELS_XC_FUNCTIONALS_R2SCAN_H_

#include "kernels/backend/host_device.h"
#include "kernels/xc/functionals/dual.h"
#include "kernels/xc/functionals/mixture.h"
#include "kernels/xc/functionals/point.h"
#include "kernels/xc/functionals/pw92.h"
#include "kernels/xc/functionals/screening.h"

namespace rankmux::xc::formulas {
namespace r2scan {

inline constexpr double kEta = 0.001;
inline constexpr double kDp2 = 0.361;

// The regularized indicator: 0 where there is one orbital, and 1 in the uniform gas. `ds` is the
// spin scaling of the uniform gas's tau.
RANKMUX_HOST_DEVICE auto Alpha(const auto& rho, const auto& cbrt_rho, const auto& sigma,
                               const auto& tau, const auto& ds) {
  const auto tau_w = sigma / (8 * rho);
  const auto tau_uniform = 0.3 * Pow<2>(kFermi * cbrt_rho) * rho * ds;
  return (tau - tau_w) / (tau_uniform + kEta * tau_w);
}

// f(alpha), which is 1 at alpha = 0 and 0 at alpha = 1.
struct Switch {
  template <unsigned kSet>
  RANKMUX_HOST_DEVICE Dual<kSet> operator()(const Dual<kSet>& alpha) const {
    const Dual<1> a{alpha.value, {1}};
    const Dual<1> f = a.value <= 0     ? Exp(-c1 * a / (1 - a))
                      : a.value <= 2.5 ? Polynomial(a, 1, -c1, k2, k3, k4, k5, k6, k7)
                                       : -d * Exp(c2 / (1 - a));
    return Chain(f.value, f.slopes[0], alpha);
  }

  constexpr double ValueAtOne() const { return 1 - c1 + k2 + k3 + k4 + k5 + k6 + k7; }
  constexpr double SlopeAtOne() const {
    return -c1 + 2 * k2 + 3 * k3 + 4 * k4 + 5 * k5 + 6 * k6 + 7 * k7;
  }

  double c1, c2, d;
  double k2, k3, k4, k5, k6, k7;  // The polynomial's coefficients after 1 and -c1.
};

// Confines the terms that restore the gradient expansion to small p.
RANKMUX_HOST_DEVICE auto Damping(const auto& p) { return Exp(-Pow<2>(p / (kDp2 * kDp2))); }

// (1 + 4 y)^(-1/4)
RANKMUX_HOST_DEVICE auto G(const auto& y) { return 1 / Sqrt(Sqrt(1 + 4 * y)); }

}  // namespace r2scan

struct R2ScanExchange {
  template <int kSpins>
  static RANKMUX_HOST_DEVICE bool Screen(Point<kSpins>& point, const Mixture& mixture) {
    return ScreenLibxcMetaGga(point, mixture, {.rho = 1e-11, .sigma = 4.641588833612779e-30});
  }

  template <int kSpins>
  static RANKMUX_HOST_DEVICE auto Energy(const Point<kSpins>& point) {
    return SpinScaled<R2ScanExchange>(point);
  }

  template <typename Rho, typename Sigma, typename Tau>
  static RANKMUX_HOST_DEVICE auto Unpolarized(const Rho& rho, const Sigma& sigma, const Tau& tau) {
    constexpr r2scan::Switch kSwitch{.c1 = 0.667,
                                     .c2 = 0.8,
                                     .d = 1.24,
                                     .k2 = -0.4445555,
                                     .k3 = -0.663086601049,
                                     .k4 = 1.451297044490,
                                     .k5 = -0.887998041597,
                                     .k6 = 0.234528941479,
                                     .k7 = -0.023185843322};
    constexpr double kH0 = 1.174, kK1 = 0.065, kA1 = 4.9479, kMu = 10.0 / 81;
    constexpr double kCEta = 20.0 / 27 + 5 * r2scan::kEta / 3;
    // libxc's sum includes the value at 1, which the coefficients' rounding leaves at 1e-12.
    constexpr double kC2 = (kSwitch.SlopeAtOne() + kSwitch.ValueAtOne()) * (kH0 - 1);

    const auto cbrt_rho = Cbrt(rho);
    const auto p = ReducedSigma(rho, cbrt_rho, sigma);
    const auto x = (kCEta * kC2 * r2scan::Damping(p) + kMu) * p;
    const auto h1 = 1 + kK1 - kK1 / (1 + x / kK1);
    const auto g = 1 - Exp(-kA1 / Sqrt(Sqrt(p)));
    const auto f = kSwitch(r2scan::Alpha(rho, cbrt_rho, sigma, tau, 1.0));
    return UniformExchange(rho, cbrt_rho) * g * (h1 + f * (kH0 - h1));
  }
};

struct R2ScanCorrelation {
  template <int kSpins>
  static RANKMUX_HOST_DEVICE bool Screen(Point<kSpins>& point, const Mixture& mixture) {
    return ScreenLibxcMetaGga(point, mixture, {.rho = 1e-15, .sigma = 1e-40});
  }

  template <int kSpins>
  static RANKMUX_HOST_DEVICE auto Energy(const Point<kSpins>& point) {
    constexpr r2scan::Switch kSwitch{.c1 = 0.64,
                                     .c2 = 1.5,
                                     .d = 0.7,
                                     .k2 = -0.4352,
                                     .k3 = -1.535685604549,
                                     .k4 = 3.061560252175,
                                     .k5 = -1.915710236206,
                                     .k6 = 0.516884468372,
                                     .k7 = -0.051848879792};
    constexpr double kB1 = 0.0285764, kB2 = 0.0889, kB3 = 0.125541;
    constexpr double kChi = 0.12802585262625815, kBeta = 0.06672455060314922;

    const Polarization<kSpins> polarization(point);
    const auto phi = polarization.template Mean<2>();
    const auto dx = polarization.template Mean<4>();
    const auto ds = polarization.template Mean<5>();
    const auto rho = point.total_rho();
    const auto cbrt_rho = Cbrt(rho);
    const auto rs = kSeitz / cbrt_rho;
    const auto sqrt_rs = Sqrt(rs);
    const auto p = ReducedSigma(rho, cbrt_rho, point.sigma);

    // The energy per electron at alpha = 0. The SCAN paper has 2.3631 for libxc's 2.363.
    const auto gc = (1 - 2.363 * (dx - 1)) * (1 - Pow<12>(polarization.zeta()));
    const auto lda0 = -kB1 / (1 + kB2 * sqrt_rs + kB3 * rs);
    const auto lda0_rs_slope = lda0 * lda0 / kB1 * (kB2 / 2 / sqrt_rs + kB3);
    const auto w0 = Expm1(-lda0 / kB1);
    const auto e0 = (lda0 + kB1 * Log1p(w0 * (1 - r2scan::G(kChi * p)))) * gc;

    // The energy per electron at alpha = 1.
    const auto lsda = Pw92(rs, polarization, {0.0310907, 0.01554535, 0.0168869});
    const auto gamma_phi3 = kGamma * Pow<3>(phi);
    const auto w1 = Expm1(-lsda.value / gamma_phi3);
    const auto beta = kBeta * (1 + 0.1 * rs) / (1 + 0.1778 * rs);
    const auto t2 = kPi * kFermi / 4 * cbrt_rho / (phi * phi) * p;
    const auto y = beta / (kGamma * w1) * t2;
    const auto delta_y = kSwitch.SlopeAtOne() / (27 * gamma_phi3 * ds * w1) *
                         (20 * rs * (lda0_rs_slope * gc - lsda.rs_slope) -
                          45 * r2scan::kEta * (lda0 * gc - lsda.value)) *
                         (p * r2scan::Damping(p));
    const auto e1 = lsda.value + gamma_phi3 * Log1p(w1 * (1 - r2scan::G(y - delta_y)));

    const auto f = kSwitch(r2scan::Alpha(rho, cbrt_rho, point.sigma, point.total_tau(), ds));
    return rho * (e1 + f * (e0 - e1));
  }
};

}  // namespace rankmux::xc::formulas

#endif  // RANKMUX_KERNELS_XC_FUNCTIONALS_R2SCAN_H_

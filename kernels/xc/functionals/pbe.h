// The PBE family, with CP2K's constants. Equation numbers are those of the first paper.
//   PBE:     Perdew, Burke and Ernzerhof, Phys. Rev. Lett. 77, 3865 (1996).
//   revPBE:  Zhang and Yang, Phys. Rev. Lett. 80, 890 (1998). Its correlation is PBE's.
//   PBEsol:  Perdew and others, Phys. Rev. Lett. 100, 136406 (2008).

#ifndef RANKMUX_KERNELS_XC_FUNCTIONALS_PBE_H_
#define RANKMUX_KERNELS_XC_FUNCTIONALS_PBE_H_

#include "kernels/backend/host_device.h"
#include "kernels/xc/functionals/dual.h"
#include "kernels/xc/functionals/mixture.h"
#include "kernels/xc/functionals/point.h"
#include "kernels/xc/functionals/pw92.h"
#include "kernels/xc/functionals/screening.h"

namespace rankmux::xc::formulas {

struct PbeParameters {
  static constexpr double kKappa = 0.804;
  static constexpr double kBeta = 0.066725;  // As printed. libxc has more digits.
  static constexpr double kMu = kBeta * kPi * kPi / 3;
};

struct RevPbeParameters : PbeParameters {
  static constexpr double kKappa = 1.245;
};

struct PbeSolParameters : PbeParameters {
  static constexpr double kBeta = 0.046;
  static constexpr double kMu = 10.0 / 81;
};

struct PbeScreening {
  template <int kSpins>
  static RANKMUX_HOST_DEVICE bool Screen(Point<kSpins>& point, const Mixture& mixture) {
    return ScreenDensity(point, mixture, kSpinFloor);
  }
};

template <typename Parameters>
struct PbeFamilyExchange : PbeScreening {
  template <int kSpins>
  static RANKMUX_HOST_DEVICE auto Energy(const Point<kSpins>& point) {
    return SpinScaled<PbeFamilyExchange>(point);
  }

  // Equations 10 and 14.
  template <typename Rho, typename Sigma, typename Tau>
  static RANKMUX_HOST_DEVICE auto Unpolarized(const Rho& rho, const Sigma& sigma,
                                              const Tau& /*tau*/) {
    constexpr double kKappa = Parameters::kKappa;
    const auto cbrt_rho = Cbrt(rho);
    const auto s2 = ReducedSigma(rho, cbrt_rho, sigma);
    return UniformExchange(rho, cbrt_rho) *
           (1 + kKappa - kKappa / (1 + Parameters::kMu / kKappa * s2));
  }
};

template <typename Parameters>
struct PbeFamilyCorrelation : PbeScreening {
  // Equations 3, 7 and 8.
  template <int kSpins>
  static RANKMUX_HOST_DEVICE auto Energy(const Point<kSpins>& point) {
    constexpr double kRatio = Parameters::kBeta / kGamma;
    const Polarization<kSpins> polarization(point);
    const auto rho = point.total_rho();
    const auto cbrt_rho = Cbrt(rho);
    const auto uniform =
        Pw92(kSeitz / cbrt_rho, polarization, {0.031091, 0.015545, 0.016887}).value;
    const auto phi = polarization.template Mean<2>();
    const auto gamma_phi3 = kGamma * Pow<3>(phi);
    const auto ks2 = 4 * kFermi / kPi * cbrt_rho;
    const auto t2 = point.sigma / (ks2 * Pow<2>(2 * phi * rho));
    const auto at2 = kRatio / Expm1(-uniform / gamma_phi3) * t2;
    const auto h = gamma_phi3 * Log1p(kRatio * t2 * (1 + at2) / (1 + at2 + at2 * at2));
    return rho * (uniform + h);
  }
};

struct PbeExchange : PbeFamilyExchange<PbeParameters> {};
struct RevPbeExchange : PbeFamilyExchange<RevPbeParameters> {};
struct PbeSolExchange : PbeFamilyExchange<PbeSolParameters> {};
struct PbeCorrelation : PbeFamilyCorrelation<PbeParameters> {};
struct PbeSolCorrelation : PbeFamilyCorrelation<PbeSolParameters> {};

}  // namespace rankmux::xc::formulas

#endif  // RANKMUX_KERNELS_XC_FUNCTIONALS_PBE_H_

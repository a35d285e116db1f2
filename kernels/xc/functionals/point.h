// The variables of one point as dual numbers, and the quantities that many functionals share.

#ifndef RANKMUX_KERNELS_XC_FUNCTIONALS_POINT_H_
#define RANKMUX_KERNELS_XC_FUNCTIONALS_POINT_H_

#include <limits>
#include <numbers>

#include "kernels/backend/host_device.h"
#include "kernels/xc/functionals/dual.h"

namespace rankmux::xc::formulas {

inline constexpr double kPi = std::numbers::pi;
inline constexpr double kEpsilon = std::numeric_limits<double>::epsilon();
inline constexpr double kFermi = 3.0936677262801359310;   // (3 pi^2)^(1/3), or k_F / rho^(1/3).
inline constexpr double kSeitz = 0.62035049089940001667;  // (3 / 4 pi)^(1/3), or r_s rho^(1/3).
inline constexpr double kCbrt2 = 1.2599210498948731648;

// The variables' bits in a dual number's type. With one spin, kRho and kTau are the totals.
inline constexpr unsigned kNorm = 1;
template <int kSpin>
inline constexpr unsigned kRho = 2 << kSpin;
template <int kSpin>
inline constexpr unsigned kSpinNorm = 8 << kSpin;
template <int kSpin>
inline constexpr unsigned kTau = 32 << kSpin;

// The electrons of one spin, or all of them.
template <int kSpin, unsigned kItsNorm>
struct Channel {
  Dual<kRho<kSpin>> rho;
  Dual<kItsNorm> sigma;  // The square of the gradient.
  Dual<kTau<kSpin>> tau;
  bool has_exchange = true;
};

template <int kSpins>
struct Point;

template <>
struct Point<1> : Channel<0, kNorm> {
  RANKMUX_HOST_DEVICE auto total_rho() const { return rho; }
  RANKMUX_HOST_DEVICE auto total_tau() const { return tau; }

  double energy_weight = 1;  // Multiplies the energy, and not its slopes.
};

template <>
struct Point<2> {
  RANKMUX_HOST_DEVICE auto total_rho() const { return up.rho + down.rho; }
  RANKMUX_HOST_DEVICE auto total_tau() const { return up.tau + down.tau; }

  Channel<0, kSpinNorm<0>> up;
  Channel<1, kSpinNorm<1>> down;
  Dual<kNorm> sigma;  // Of the total density.
  double energy_weight = 1;
};

// The spin polarization zeta, and Mean<n>(), the mean of (1 + zeta)^(n/3) and (1 - zeta)^(n/3).
template <int kSpins>
class Polarization;

template <>
class Polarization<1> {
 public:
  RANKMUX_HOST_DEVICE explicit Polarization(const Point<1>& /*point*/) {}

  RANKMUX_HOST_DEVICE double zeta() const { return 0; }
  template <int kThirds>
  RANKMUX_HOST_DEVICE double Mean() const {
    return 1;
  }
};

template <>
class Polarization<2> {
 public:
  using Number = Dual<kRho<0> | kRho<1>>;

  // A negative density takes zeta beyond 1 or -1, from where it is moved back.
  RANKMUX_HOST_DEVICE explicit Polarization(const Point<2>& point)
      : zeta_((point.up.rho - point.down.rho) / point.total_rho()) {
    Raise(zeta_, -1);
    Lower(zeta_, 1);
    root_up_ = Root(1 + zeta_);
    root_down_ = Root(1 - zeta_);
  }

  RANKMUX_HOST_DEVICE Number zeta() const { return zeta_; }
  template <int kThirds>
  RANKMUX_HOST_DEVICE Number Mean() const {
    return (Pow<kThirds>(root_up_) + Pow<kThirds>(root_down_)) / 2;
  }

 private:
  // Constant up to libxc's zeta threshold, which keeps the slopes finite where a spin is empty.
  static RANKMUX_HOST_DEVICE Number Root(const Number& x) {
    return Cbrt(x.value > kEpsilon ? x : Number{kEpsilon, {}});
  }

  Number zeta_, root_up_, root_down_;
};

// f(zeta) of von Barth and Hedin, which goes from 0 without polarization to 1 with one spin alone.
template <int kSpins>
RANKMUX_HOST_DEVICE auto SpinInterpolation(const Polarization<kSpins>& polarization) {
  return (polarization.template Mean<4>() - 1) / (kCbrt2 - 1);
}

// p = s^2, the square of the reduced gradient.
template <typename Rho, typename Sigma>
RANKMUX_HOST_DEVICE auto ReducedSigma(const Rho& rho, const Rho& cbrt_rho, const Sigma& sigma) {
  return sigma / Pow<2>(2 * kFermi * cbrt_rho * rho);
}

// The uniform gas's exchange energy per volume.
template <typename Rho>
RANKMUX_HOST_DEVICE Rho UniformExchange(const Rho& rho, const Rho& cbrt_rho) {
  return -3 * kFermi / (4 * kPi) * cbrt_rho * rho;
}

// The exchange energy of n times these electrons, without polarization.
template <typename Exchange, typename Electrons>
RANKMUX_HOST_DEVICE auto ExchangeOfMultiple(const Electrons& channel, double n) {
  using Number = decltype(Exchange::Unpolarized(channel.rho, channel.sigma, channel.tau));
  if (!channel.has_exchange) return Number{};
  return Exchange::Unpolarized(n * channel.rho, n * n * channel.sigma, n * channel.tau);
}

// The energy of an exchange functional, from its Unpolarized(rho, sigma, tau), by the relation
// E[up, down] = (E[2 up] + E[2 down]) / 2 of Oliver and Perdew, Phys. Rev. A 20, 397 (1979).
template <typename Exchange, int kSpins>
RANKMUX_HOST_DEVICE auto SpinScaled(const Point<kSpins>& point) {
  if constexpr (kSpins == 1) {
    return ExchangeOfMultiple<Exchange>(point, 1);
  } else {
    return (ExchangeOfMultiple<Exchange>(point.up, 2) +
            ExchangeOfMultiple<Exchange>(point.down, 2)) /
           2;
  }
}

}  // namespace rankmux::xc::formulas

#endif  // RANKMUX_KERNELS_XC_FUNCTIONALS_POINT_H_

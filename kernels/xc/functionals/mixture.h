// A weighted sum of exchange-correlation functionals, and what goes into it and comes out of it at
// one point. All quantities are in atomic units. evaluate.h has the formulas.

#ifndef RANKMUX_KERNELS_XC_FUNCTIONALS_MIXTURE_H_
#define RANKMUX_KERNELS_XC_FUNCTIONALS_MIXTURE_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "kernels/backend/host_device.h"
#include "kernels/xc/functionals/table.h"

namespace rankmux::xc {

struct Term {
  int32_t functional;  // An index into the table of functionals, below kNumFunctionals.
  double scale;
};

// Trivially copyable, so that it can be a kernel's argument.
struct Mixture {
  static constexpr int kMaxTerms = 8;

  // REQUIRES: num_terms and the terms' indices are in range.
  RANKMUX_HOST_DEVICE bool needs_gradient() const { return HasAnyOf(kGradientReaders); }
  RANKMUX_HOST_DEVICE bool needs_tau() const { return HasAnyOf(kTauReaders); }

  std::array<Term, kMaxTerms> terms;
  int num_terms;
  // CP2K's keywords of these names. gradient_cutoff screens no point: it is a floor under the
  // gradient's norm where the potential divides by that.
  double density_cutoff, gradient_cutoff, tau_cutoff;

 private:
  RANKMUX_HOST_DEVICE bool HasAnyOf(uint64_t functionals) const {
    for (int i = 0; i < num_terms; ++i) {
      if ((functionals >> terms[i].functional) & 1) return true;
    }
    return false;
  }
};

// The index of the functional that has this name in table.h.
std::optional<int32_t> FindFunctional(std::string_view name);

// With one spin, rho and tau are those of all the electrons.
template <int kSpins>
struct Variables {
  std::array<double, kSpins> rho;
  double norm;                           // Of the total density's gradient.
  std::array<double, kSpins> spin_norm;  // Of each spin's gradient. Zero with one spin.
  std::array<double, kSpins> tau;        // The kinetic energy density, with its factor 1/2.
};

template <int kSpins>
struct Evaluation {
  double energy;            // Per volume.
  Variables<kSpins> slope;  // The partial derivatives of the energy.
};

}  // namespace rankmux::xc

#endif  // RANKMUX_KERNELS_XC_FUNCTIONALS_MIXTURE_H_

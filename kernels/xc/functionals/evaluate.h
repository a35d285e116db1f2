// Evaluates a mixture at one point, on the CPU or the GPU. Each functional is written once, as its
// energy density, and dual numbers give the slopes. The terms are done one after another, so a
// kernel needs the registers of the largest functional in the table.

#ifndef RANKMUX_KERNELS_XC_FUNCTIONALS_EVALUATE_H_
#define RANKMUX_KERNELS_XC_FUNCTIONALS_EVALUATE_H_

#include <cstdint>

#include "kernels/backend/host_device.h"
#include "kernels/xc/functionals/becke88.h"
#include "kernels/xc/functionals/dual.h"
#include "kernels/xc/functionals/lyp.h"
#include "kernels/xc/functionals/mixture.h"
#include "kernels/xc/functionals/pade.h"
#include "kernels/xc/functionals/pbe.h"
#include "kernels/xc/functionals/point.h"
#include "kernels/xc/functionals/r2scan.h"
#include "kernels/xc/functionals/table.h"

namespace rankmux::xc {
namespace formulas {

template <int kSpin, unsigned kItsNorm>
RANKMUX_HOST_DEVICE Channel<kSpin, kItsNorm> ChannelOf(double rho, double norm, double tau) {
  return {{rho, {1}}, Pow<2>(Dual<kItsNorm>{norm, {1}}), {tau, {1}}};
}

RANKMUX_HOST_DEVICE Point<1> PointOf(const Variables<1>& at) {
  return {ChannelOf<0, kNorm>(at.rho[0], at.norm, at.tau[0])};
}

RANKMUX_HOST_DEVICE Point<2> PointOf(const Variables<2>& at) {
  return {ChannelOf<0, kSpinNorm<0>>(at.rho[0], at.spin_norm[0], at.tau[0]),
          ChannelOf<1, kSpinNorm<1>>(at.rho[1], at.spin_norm[1], at.tau[1]),
          Pow<2>(Dual<kNorm>{at.norm, {1}})};
}

template <unsigned kVariable, unsigned kSet>
RANKMUX_HOST_DEVICE void AddSlope(const Dual<kSet>& energy, double& sum) {
  if constexpr ((kSet & kVariable) != 0) sum += energy.template Slope<kVariable>();
}

// Looks for the term's functional from row kIndex on.
template <int32_t kIndex, int kSpins>
RANKMUX_HOST_DEVICE void AddTerm(const Mixture& mixture, Term term, const Variables<kSpins>& at,
                                 Evaluation<kSpins>& sum) {
  if (term.functional != kIndex) {
    if constexpr (kIndex + 1 < kNumFunctionals) AddTerm<kIndex + 1>(mixture, term, at, sum);
    return;
  }
  Point<kSpins> point = PointOf(at);
  if (!FunctionalAt<kIndex>::Screen(point, mixture)) return;
  const auto energy = term.scale * FunctionalAt<kIndex>::Energy(point);
  sum.energy += point.energy_weight * energy.value;
  AddSlope<kNorm>(energy, sum.slope.norm);
  AddSlope<kRho<0>>(energy, sum.slope.rho[0]);
  AddSlope<kTau<0>>(energy, sum.slope.tau[0]);
  if constexpr (kSpins == 2) {
    AddSlope<kRho<1>>(energy, sum.slope.rho[1]);
    AddSlope<kTau<1>>(energy, sum.slope.tau[1]);
    AddSlope<kSpinNorm<0>>(energy, sum.slope.spin_norm[0]);
    AddSlope<kSpinNorm<1>>(energy, sum.slope.spin_norm[1]);
  }
}

}  // namespace formulas

// Densities and tau may be negative, and norms zero. Variables that the mixture does not need have
// no effect, and their slopes are zero. The cut-offs must not be negative, and one below 1e-30
// admits densities whose powers can overflow.
template <int kSpins>
RANKMUX_HOST_DEVICE Evaluation<kSpins> Evaluate(const Mixture& mixture,
                                                const Variables<kSpins>& at) {
  Evaluation<kSpins> sum{};
  for (int i = 0; i < mixture.num_terms; ++i)
    formulas::AddTerm<0>(mixture, mixture.terms[i], at, sum);
  return sum;
}

}  // namespace rankmux::xc

#endif  // RANKMUX_KERNELS_XC_FUNCTIONALS_EVALUATE_H_

// A call of CP2K's for an exchange-correlation energy, with or without its potential.

#ifndef RANKMUX_CLIENT_CP2K_XC_CALL_H_
#define RANKMUX_CLIENT_CP2K_XC_CALL_H_

#include <array>
#include <functional>

#include "client/cp2k/pw/abi.h"

namespace rankmux::cp2k::xc {

// Pointers to arrays with one element for each spin.
using RealSpins = Descriptor<pw::RealArray, 1>;
using ComplexSpins = Descriptor<pw::ComplexArray, 1>;

struct Call {
  const RealSpins* rho;
  const ComplexSpins* rho_waves;
  const RealSpins* tau;
  const void* section;
  const void* pool;   // Of arrays on the grid.
  bool is_supported;  // As far as the other arguments tell.

  double* energy;

  // The rest is null for an energy alone. The potentials are not yet associated.
  RealSpins *v_rho = nullptr, *v_tau = nullptr;
  bool wants_virial = false;
  std::array<double, 9>* virial = nullptr;  // Those of all ranks add up to the whole.

  std::function<void()> run_original;
};

bool HasRoutines();

// Serves it, or runs the original.
void Perform(const Call& call);

}  // namespace rankmux::cp2k::xc

#endif  // RANKMUX_CLIENT_CP2K_XC_CALL_H_

// The exchange-correlation energy and potential of a density on a grid, as CP2K defines them.
// docs/plane-waves.md has the steps.

#ifndef RANKMUX_KERNELS_XC_CALL_H_
#define RANKMUX_KERNELS_XC_CALL_H_

#include <array>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "kernels/pw/field.h"
#include "kernels/pw/stencil.h"
#include "kernels/xc/functionals/mixture.h"

namespace rankmux::xc {

// All fields lie on one grid, and all but `rho_waves` are real.
struct Spin {
  pw::Field rho;
  std::optional<pw::Field> rho_waves;  // If present, the gradient is that of this field.
  std::optional<pw::Field> tau;        // Present if the functional needs it.

  std::optional<pw::Field> v_rho, v_tau;  // The outputs that are wanted.

  // Three each, or none. If the input `gradient` is given, no FFT is done, and the potential is
  // v_rho minus the divergence of the output `flux`.
  std::vector<pw::Field> gradient, flux;
};

struct Call {
  const pw::Int3& size() const { return spins[0].rho.size; }

  Mixture mixture;
  std::vector<Spin> spins;
  pw::Differentiation differentiation;
  double smoothing = 0;  // Of rho and v_rho: the c of pw::Smoothing.
  double point_volume = 1;
};

struct Result {
  double energy = 0;
  pw::Mat3 virial = {};  // Only the part that comes from the gradient.
};

// Fails with kInvalidArgument unless an engine can take the call.
absl::Status Check(const Call& call);

}  // namespace rankmux::xc

#endif  // RANKMUX_KERNELS_XC_CALL_H_

#ifndef RANKMUX_CLIENT_CP2K_XC_FUNCTIONAL_H_
#define RANKMUX_CLIENT_CP2K_XC_FUNCTIONAL_H_

#include <optional>
#include <string>
#include <vector>

#include "client/core/channel.h"
#include "client/cp2k/pw/grid.h"
#include "client/cp2k/pw/section.h"

namespace rankmux::cp2k::xc {

// What an &XC section asks for.
struct Functional {
  struct Term {
    const char* name;  // The daemon's.
    double scale;
  };

  // Empty if the daemon cannot compute it.
  static std::optional<Functional> Of(const pw::Section& xc);

  // Whether CP2K takes the gradient from the density's waves, if it has them.
  bool reads_waves() const { return needs_gradient && smoothing == 0 && derivative <= 2; }

  // For Operation::configuration: functionals with the same text share one first-call check.
  std::string Describe() const;

  // Makes the request, without its spins.
  rankmux_v1_ExchangeCorrelation* Encode(const pw::Grid& grid, client::Message& message) const;

  std::vector<Term> terms;
  bool needs_gradient = false, needs_tau = false;
  double density_cutoff, gradient_cutoff, tau_cutoff;
  int derivative, smoothing;  // CP2K's numbers for XC_DERIV and XC_SMOOTH_RHO.
};

}  // namespace rankmux::cp2k::xc

#endif  // RANKMUX_CLIENT_CP2K_XC_FUNCTIONAL_H_

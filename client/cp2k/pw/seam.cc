#include "client/cp2k/pw/seam.h"

#include "client/cp2k/accounts.h"
#include "client/cp2k/groups/roster.h"
#include "client/cp2k/pw/grid.h"

namespace rankmux::cp2k {

std::optional<Reason> pw::Prepare(Kind kind, const Host& host, bool has_routines) {
  if (ModeOf(kind) == "none") return Reason::kSwitchedOff;
  if (host.opens_gpu) return Reason::kGpuBuild;
  if (host.obstacle) return host.obstacle;
  if (!has_routines || !KnowsLayouts(host)) return Reason::kUnknownRelease;
  EnterRosterEarly();
  return std::nullopt;
}

void InstallPwSeam(const Host& host) {
  using namespace pw::original;  // NOLINT(google-build-using-namespace)
  const bool has_routines = AllExist(get_environment, density, potential, integrate, forward,
                                     backward, gradient, divergence, poisson);
  if (const std::optional<Reason> reason = pw::Prepare(Kind::kPw, host, has_routines)) {
    for (const Symbol hook : {density.symbol(), potential.symbol()})
      Observe(hook, [reason] { CountDeclinedOrStop(Kind::kPw, *reason); });
    return;
  }
  density.RedirectTo(pw::ServeDensity);
  potential.RedirectTo(pw::ServePotential);
  integrate.RedirectTo(pw::FinishPotential);
  Observe(Symbol::__qs_integrate_potential_product_MOD_integrate_v_rspace, pw::ExpectIntegration);
  forward.RedirectTo(pw::ServeForward);
  backward.RedirectTo(pw::ServeBackward);
  gradient.RedirectTo(pw::ServeGradient);
  divergence.RedirectTo(pw::ServeDivergence);
  poisson.RedirectTo(pw::SolveOnHost);
}

}  // namespace rankmux::cp2k

// The seams of the kind pw. CP2K calls them from one thread.

#ifndef RANKMUX_CLIENT_CP2K_PW_SEAM_H_
#define RANKMUX_CLIENT_CP2K_PW_SEAM_H_

#include <optional>

#include "client/cp2k/hooks.h"
#include "client/cp2k/pw/abi.h"
#include "client/cp2k/session.h"

namespace rankmux::cp2k::pw {

namespace original {
// clang-format off
inline constexpr Routine<GetEnvironment> get_environment(Symbol::__pw_env_types_MOD_pw_env_get);
inline constexpr Routine<DensityToWaves> density(Symbol::__rs_pw_interface_MOD_density_rs2pw);
inline constexpr Routine<PotentialToLevels> potential(Symbol::__rs_pw_interface_MOD_potential_pw2rs);
inline constexpr Routine<IntegrateAnywhere> integrate(Symbol::grid_integrate_task_list);
inline constexpr Routine<Forward> forward(Symbol::__pw_methods_MOD_fft_wrap_pw1pw2_r3d_c1d_rs_gs);
inline constexpr Routine<Backward> backward(Symbol::__pw_methods_MOD_fft_wrap_pw1pw2_c1d_r3d_gs_rs);
inline constexpr Routine<Gradient> gradient(Symbol::__xc_util_MOD_xc_pw_gradient);
inline constexpr Routine<Divergence> divergence(Symbol::__xc_util_MOD_xc_pw_divergence);
inline constexpr Routine<SolvePoisson> poisson(Symbol::__pw_poisson_methods_MOD_pw_poisson_solve_v_nodv_c1d_gs_c1d_gs);
// clang-format on
}  // namespace original

// multigrid.cc
DensityToWaves ServeDensity;
PotentialToLevels ServePotential;
IntegrateAnywhere FinishPotential;  // Integrates, and ends ServePotential's hold on the levels.
void ExpectIntegration();  // The next potential is only integrated, so it may stay on the device.

// ffts.cc
Forward ServeForward;
Backward ServeBackward;
Gradient ServeGradient;
Divergence ServeDivergence;

// poisson.cc
SolvePoisson SolveOnHost;

// Why the seams of pw or xc can serve nothing in this program, if so. Otherwise it prepares for
// their group calls.
std::optional<Reason> Prepare(Kind kind, const Host& host, bool has_routines);

}  // namespace rankmux::cp2k::pw

#endif  // RANKMUX_CLIENT_CP2K_PW_SEAM_H_

// The seams of the kind xc. What they decline goes on to the derivatives of pw/ffts.cc.

#include "client/cp2k/pw/seam.h"

#include "client/cp2k/accounts.h"
#include "client/cp2k/xc/call.h"

namespace rankmux::cp2k {
namespace {

using xc::ComplexSpins;
using xc::RealSpins;
using Pointer = const void* const*;  // An argument that is itself a pointer.

constexpr Symbol kPotential = Symbol::__xc_MOD_xc_vxc_pw_create;
constexpr Symbol kEnergy = Symbol::__xc_MOD_xc_exc_calc;

// `Weights` is one Pointer in the releases that have that argument, and nothing in the others.
template <class... Weights>
struct Hooks {
  static void Install() {
    Routine<decltype(Potential)>(kPotential).RedirectTo(Potential);
    Routine<decltype(Energy)>(kEnergy).RedirectTo(Energy);
  }

  static bool HasWeights(Weights... weights) {
    return ((weights != nullptr && *weights != nullptr) || ...);
  }

  static void Potential(RealSpins* v_rho, RealSpins* v_tau, double* energy, const RealSpins* rho,
                        const ComplexSpins* rho_waves, const RealSpins* tau, Pointer section,
                        Weights... weights, Pointer pool, const Logical* wants_virial,
                        std::array<double, 9>* virial, pw::RealArray* energy_density) {
    const bool is_supported = !HasWeights(weights...) && energy_density == nullptr;
    xc::Perform({rho, rho_waves, tau, *section, *pool, is_supported, energy, v_rho, v_tau,
                 *wants_virial != 0, virial, [&] {
                   const Routine<decltype(Potential)> original(kPotential);
                   original(v_rho, v_tau, energy, rho, rho_waves, tau, section, weights..., pool,
                            wants_virial, virial, energy_density);
                 }});
  }

  static double Energy(const RealSpins* rho, const ComplexSpins* rho_waves, const RealSpins* tau,
                       Pointer section, Weights... weights, Pointer pool) {
    double energy = 0;
    xc::Call call = {rho, rho_waves, tau, *section, *pool, !HasWeights(weights...), &energy};
    call.run_original = [&] {
      const Routine<decltype(Energy)> original(kEnergy);
      energy = original(rho, rho_waves, tau, section, weights..., pool);
    };
    xc::Perform(call);
    return energy;
  }
};

}  // namespace

void InstallXcSeam(const Host& host) {
  const bool has_routines =
      xc::HasRoutines() && OriginalOf(kPotential) != nullptr && OriginalOf(kEnergy) != nullptr;
  if (const std::optional<Reason> reason = pw::Prepare(Kind::kXc, host, has_routines)) {
    for (const Symbol hook : {kPotential, kEnergy})
      Observe(hook, [reason] { CountDeclinedOrStop(Kind::kXc, *reason); });
    return;
  }
  host.release.layouts()->xc_has_weights ? Hooks<Pointer>::Install() : Hooks<>::Install();
}

}  // namespace rankmux::cp2k

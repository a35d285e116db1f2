#ifndef RANKMUX_CLIENT_CP2K_XC_POINTWISE_H_
#define RANKMUX_CLIENT_CP2K_XC_POINTWISE_H_

#include <span>

#include "client/cp2k/groups/group_call.h"
#include "client/cp2k/pw/operation.h"
#include "client/cp2k/xc/call.h"
#include "client/cp2k/xc/functional.h"

namespace rankmux::cp2k::xc {

// Whether EvaluatePointwise takes this functional.
bool CanBePointwise(const Functional& functional);

// For Operation::pointwise. CP2K's own distributed FFTs make the gradient and take the divergence,
// and in between each rank has its daemon evaluate the functional at its own points. `densities`
// are rho for each spin, and then tau if it is needed.
pw::Results EvaluatePointwise(const Call& call, const Functional& functional, const pw::Grid& grid,
                              std::span<const pw::Part> densities, GroupCall& steps);

}  // namespace rankmux::cp2k::xc

#endif  // RANKMUX_CLIENT_CP2K_XC_POINTWISE_H_

// The way from a density to its potential. It is the same on the CPU and the GPU.

#ifndef RANKMUX_KERNELS_XC_CHAIN_H_
#define RANKMUX_KERNELS_XC_CHAIN_H_

#include <functional>

#include "absl/status/statusor.h"
#include "kernels/pw/steps.h"
#include "kernels/xc/call.h"
#include "kernels/xc/grids.h"

namespace rankmux::xc {

// Engine::Run. `evaluate` is one more of the `steps`: it does EvaluateAt for all points.
absl::StatusOr<Result> RunChain(const Call& call, pw::Steps& steps,
                                const std::function<void(const Grids&)>& evaluate);

}  // namespace rankmux::xc

#endif  // RANKMUX_KERNELS_XC_CHAIN_H_

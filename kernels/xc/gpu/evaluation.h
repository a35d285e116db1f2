#ifndef RANKMUX_KERNELS_XC_GPU_EVALUATION_H_
#define RANKMUX_KERNELS_XC_GPU_EVALUATION_H_

#include "kernels/gpu/runtime.h"
#include "kernels/xc/grids.h"

namespace rankmux::xc::gpu {

using namespace rankmux::gpu;  // NOLINT(google-build-using-namespace): the kernels' language.

// Does EvaluateAt for all points.
void LaunchEvaluation(Stream& stream, const Grids& grids);

}  // namespace rankmux::xc::gpu

#endif  // RANKMUX_KERNELS_XC_GPU_EVALUATION_H_

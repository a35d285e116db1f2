#ifndef RANKMUX_KERNELS_DENSE_GPU_MOVES_H_
#define RANKMUX_KERNELS_DENSE_GPU_MOVES_H_

#include <cstdint>

#include "kernels/dense/elements.h"
#include "kernels/gpu/runtime.h"

namespace rankmux::dense::gpu {

using namespace rankmux::gpu;  // NOLINT(google-build-using-namespace): the kernels' language.

// As Steps::Move.
void LaunchMove(Stream& stream, const Gathering& gathering, int32_t* flag);
void LaunchMove(Stream& stream, const Scattering& scattering, int32_t* flag);

}  // namespace rankmux::dense::gpu

#endif  // RANKMUX_KERNELS_DENSE_GPU_MOVES_H_

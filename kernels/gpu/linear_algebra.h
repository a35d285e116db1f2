#ifndef RANKMUX_KERNELS_GPU_LINEAR_ALGEBRA_H_
#define RANKMUX_KERNELS_GPU_LINEAR_ALGEBRA_H_

#include <memory>

#include "kernels/backend/linear_algebra.h"
#include "kernels/gpu/runtime.h"

namespace rankmux::gpu {

// The vendor's routines, queued on a stream that outlives the result. Each library is loaded by the
// first call that needs it. Every runtime but OpenCL implements this.
std::unique_ptr<LinearAlgebra> NewLinearAlgebra(Stream& stream);

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_LINEAR_ALGEBRA_H_

#ifndef RANKMUX_KERNELS_BACKEND_HOST_LINEAR_ALGEBRA_H_
#define RANKMUX_KERNELS_BACKEND_HOST_LINEAR_ALGEBRA_H_

#include <memory>

#include "kernels/backend/linear_algebra.h"

namespace rankmux {

// OpenBLAS, on the calling thread.
std::unique_ptr<LinearAlgebra> NewHostLinearAlgebra();

}  // namespace rankmux

#endif  // RANKMUX_KERNELS_BACKEND_HOST_LINEAR_ALGEBRA_H_

#ifndef RANKMUX_KERNELS_BACKEND_HOST_ARRAYS_H_
#define RANKMUX_KERNELS_BACKEND_HOST_ARRAYS_H_

#include <memory>

#include "kernels/backend/device_array.h"

namespace rankmux {

// The arrays of a back end that computes in host memory.
std::unique_ptr<ArrayEngine> NewHostArrayEngine();

}  // namespace rankmux

#endif  // RANKMUX_KERNELS_BACKEND_HOST_ARRAYS_H_

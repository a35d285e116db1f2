#ifndef RANKMUX_KERNELS_GPU_ARRAYS_H_
#define RANKMUX_KERNELS_GPU_ARRAYS_H_

#include <memory>

#include "kernels/backend/device_array.h"

namespace rankmux::gpu {

// Returns the ArrayEngine of a GPU back end. Each engine has a stream of its own.
std::unique_ptr<ArrayEngine> NewArrayEngine();

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_ARRAYS_H_

#ifndef RANKMUX_KERNELS_GPU_OPENCL_COMPILER_H_
#define RANKMUX_KERNELS_GPU_OPENCL_COMPILER_H_

#include <CL/cl.h>

#include <string>

#include "absl/status/statusor.h"

namespace rankmux::gpu {

// Builds a program for the opened device, or takes it from the user's cache folder. A cache that is
// damaged or cannot be written only costs time.
absl::StatusOr<cl_program> Compile(const std::string& source);

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_OPENCL_COMPILER_H_

#ifndef RANKMUX_KERNELS_BACKEND_CEILINGS_GPU_H_
#define RANKMUX_KERNELS_BACKEND_CEILINGS_GPU_H_

#include "absl/status/statusor.h"
#include "kernels/backend/backend.h"
#include "kernels/gpu/runtime.h"

namespace rankmux {

// Times kernels of nothing but multiply-adds, and copies on the device and across the bus.
absl::StatusOr<Ceilings> MeasureGpuCeilings(const gpu::DeviceInfo& device);

}  // namespace rankmux

#endif  // RANKMUX_KERNELS_BACKEND_CEILINGS_GPU_H_

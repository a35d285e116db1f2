#ifndef RANKMUX_KERNELS_MULTIPLY_GPU_ENGINE_H_
#define RANKMUX_KERNELS_MULTIPLY_GPU_ENGINE_H_

#include <memory>

#include "kernels/gpu/runtime.h"
#include "kernels/multiply/engine.h"

namespace rankmux::multiply::gpu {

std::unique_ptr<Engine> NewEngine(const rankmux::gpu::DeviceInfo& device);

}  // namespace rankmux::multiply::gpu

#endif  // RANKMUX_KERNELS_MULTIPLY_GPU_ENGINE_H_

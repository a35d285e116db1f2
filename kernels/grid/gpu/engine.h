#ifndef RANKMUX_KERNELS_GRID_GPU_ENGINE_H_
#define RANKMUX_KERNELS_GRID_GPU_ENGINE_H_

#include <memory>

#include "kernels/grid/engine.h"

namespace rankmux::grid::gpu {

// Each engine has streams of its own. The device must be open.
std::unique_ptr<Engine> NewEngine();

}  // namespace rankmux::grid::gpu

#endif  // RANKMUX_KERNELS_GRID_GPU_ENGINE_H_

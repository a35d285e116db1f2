#ifndef RANKMUX_KERNELS_TRIPLES_GPU_ENGINE_H_
#define RANKMUX_KERNELS_TRIPLES_GPU_ENGINE_H_

#include <memory>

#include "kernels/triples/engine.h"

namespace rankmux::triples::gpu {

std::unique_ptr<Engine> NewEngine();

}  // namespace rankmux::triples::gpu

#endif  // RANKMUX_KERNELS_TRIPLES_GPU_ENGINE_H_

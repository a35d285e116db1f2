#ifndef RANKMUX_KERNELS_GRID_CPU_ENGINE_H_
#define RANKMUX_KERNELS_GRID_CPU_ENGINE_H_

#include <memory>

#include "hwy/contrib/thread_pool/thread_pool.h"
#include "kernels/grid/engine.h"

namespace rankmux::grid::cpu {

// Spreads each call over `pool`, which must outlive the engine and serve no one else meanwhile.
std::unique_ptr<Engine> NewEngine(hwy::ThreadPool& pool);

}  // namespace rankmux::grid::cpu

#endif  // RANKMUX_KERNELS_GRID_CPU_ENGINE_H_

#ifndef RANKMUX_KERNELS_BACKEND_CPU_ENGINES_H_
#define RANKMUX_KERNELS_BACKEND_CPU_ENGINES_H_

#include "hwy/contrib/thread_pool/thread_pool.h"
#include "kernels/backend/worker.h"

namespace rankmux {

// What the CPU back end gives each of its engines.
struct CpuContext {
  hwy::ThreadPool& pool;  // Idle whenever the engine is called.
  Heartbeat& heartbeat;
};

using CpuEngines = EngineRegistry<CpuContext>;

}  // namespace rankmux

#endif  // RANKMUX_KERNELS_BACKEND_CPU_ENGINES_H_

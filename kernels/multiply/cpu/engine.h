#ifndef RANKMUX_KERNELS_MULTIPLY_CPU_ENGINE_H_
#define RANKMUX_KERNELS_MULTIPLY_CPU_ENGINE_H_

#include <memory>

#include "hwy/contrib/thread_pool/thread_pool.h"
#include "kernels/multiply/engine.h"

namespace rankmux::multiply::cpu {

// `pool` must outlive the engine, and be idle whenever that is called.
std::unique_ptr<Engine> NewEngine(hwy::ThreadPool& pool);

}  // namespace rankmux::multiply::cpu

#endif  // RANKMUX_KERNELS_MULTIPLY_CPU_ENGINE_H_

#ifndef RANKMUX_KERNELS_TRIPLES_CPU_ENGINE_H_
#define RANKMUX_KERNELS_TRIPLES_CPU_ENGINE_H_

#include <memory>

#include "hwy/contrib/thread_pool/thread_pool.h"
#include "kernels/triples/engine.h"

namespace rankmux::triples::cpu {

// The pool must outlive the engine and its calculators.
std::unique_ptr<Engine> NewEngine(hwy::ThreadPool& pool);

}  // namespace rankmux::triples::cpu

#endif  // RANKMUX_KERNELS_TRIPLES_CPU_ENGINE_H_

#ifndef RANKMUX_KERNELS_MULTIPLY_REFERENCE_H_
#define RANKMUX_KERNELS_MULTIPLY_REFERENCE_H_

#include <memory>

#include "kernels/multiply/engine.h"

namespace rankmux::multiply {

// The definition, task by task and element by element.
std::unique_ptr<Engine> NewReferenceEngine();

}  // namespace rankmux::multiply

#endif  // RANKMUX_KERNELS_MULTIPLY_REFERENCE_H_

#ifndef RANKMUX_KERNELS_GRID_REFERENCE_H_
#define RANKMUX_KERNELS_GRID_REFERENCE_H_

#include <memory>

#include "kernels/grid/engine.h"

namespace rankmux::grid {

// The definitions of docs/grid.md, written out: every function is evaluated at every point. It is
// slow, and shares no mathematics with the other engines, which are tested against it.
std::unique_ptr<Engine> NewReferenceEngine();

}  // namespace rankmux::grid

#endif  // RANKMUX_KERNELS_GRID_REFERENCE_H_

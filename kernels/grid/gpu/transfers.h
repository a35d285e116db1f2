// The copies between host and device for the calls of a batch.

#ifndef RANKMUX_KERNELS_GRID_GPU_TRANSFERS_H_
#define RANKMUX_KERNELS_GRID_GPU_TRANSFERS_H_

#include <span>

#include "kernels/gpu/runtime.h"
#include "kernels/grid/engine.h"
#include "kernels/grid/gpu/batch.h"

namespace rankmux::grid::gpu {

using rankmux::gpu::Copies;

// The grids of some levels, in the direction that the calls need.
Copies GridsOf(std::span<const Work<CollocateCall>> works, const Batch& batch, Range levels);
Copies GridsOf(std::span<const Work<IntegrateCall>> works, const Batch& batch, Range levels);

Copies PabOf(std::span<const Work<CollocateCall>> works, const Batch& batch, Part part);

// The upload of pab, for those calls that ask for forces or the virial.
Copies PabOf(std::span<const Work<IntegrateCall>> works, const Batch& batch);

// The download of one part of hab, and if `is_last` also of the forces and the virial.
Copies ResultsOf(std::span<const Work<IntegrateCall>> works, const Batch& batch, Part part,
                 bool is_last);

}  // namespace rankmux::grid::gpu

#endif  // RANKMUX_KERNELS_GRID_GPU_TRANSFERS_H_

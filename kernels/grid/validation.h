#ifndef RANKMUX_KERNELS_GRID_VALIDATION_H_
#define RANKMUX_KERNELS_GRID_VALIDATION_H_

#include "absl/status/status.h"
#include "kernels/grid/problem.h"

namespace rankmux::grid {

// Checks every field that becomes an address or a loop bound, but for the layout of the matrix
// blocks, which TaskList::Create checks. Fails with kInvalidArgument.
absl::Status Validate(const Problem& problem);

}  // namespace rankmux::grid

#endif  // RANKMUX_KERNELS_GRID_VALIDATION_H_

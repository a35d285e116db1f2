// Synthetic task lists for `bench grid`, which keep the geometry of a real one.

#ifndef RANKMUX_TOOLS_BENCH_GRID_WORKLOADS_H_
#define RANKMUX_TOOLS_BENCH_GRID_WORKLOADS_H_

#include "tools/workloads/grid.h"

namespace rankmux::tools {

// Turns every set of the first `atoms` atoms into one shell of angular momentum l, and lays out the
// matrix anew. Exponents, radii and tasks stay. The daemon must have accepted the capture.
void SetAngularMomentum(int l, int atoms, GridCapture& capture);

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_BENCH_GRID_WORKLOADS_H_

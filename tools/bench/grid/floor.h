// The least that a grid call has to do, from which its floor follows.

#ifndef RANKMUX_TOOLS_BENCH_GRID_FLOOR_H_
#define RANKMUX_TOOLS_BENCH_GRID_FLOOR_H_

#include "tools/workloads/grid.h"

namespace rankmux::tools {

// The multiply-adds of a separable sweep over polynomials that derivatives have raised by
// `extra_degree`: degree + 1 for each point of each task, and a polynomial in two variables for
// each column. Points are counted by volume. The capture must have been accepted by the daemon.
double SweepFmas(const GridCapture& capture, int extra_degree);

// The bytes of all grids and of `matrices` block buffers.
double TransferBytes(const GridCapture& capture, int matrices);

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_BENCH_GRID_FLOOR_H_

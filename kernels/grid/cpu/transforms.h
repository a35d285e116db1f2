// The basis transforms of transform.h and the sum into hab, for one thread.

#ifndef RANKMUX_KERNELS_GRID_CPU_TRANSFORMS_H_
#define RANKMUX_KERNELS_GRID_CPU_TRANSFORMS_H_

#include "kernels/grid/assembly.h"
#include "kernels/grid/transform.h"

namespace rankmux::grid::cpu {

void ToPolynomials(const Tables& tables, const Quantity& quantity, const Run& run,
                   const double* pab);
void FromMoments(const Tables& tables, const Quantity& quantity, const Run& run, const double* pab);

// Adds the integrals of a task to its block of hab.
void AddToBlock(const Tables& tables, const Summand& summand, const double* all_cab,
                const Block& block, double* hab);

}  // namespace rankmux::grid::cpu

#endif  // RANKMUX_KERNELS_GRID_CPU_TRANSFORMS_H_

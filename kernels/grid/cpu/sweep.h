// The CPU's sweeps over the points of one task, in the widest vectors that the processor has.

#ifndef RANKMUX_KERNELS_GRID_CPU_SWEEP_H_
#define RANKMUX_KERNELS_GRID_CPU_SWEEP_H_

#include <cstdint>

#include "kernels/grid/footprint.h"
#include "kernels/grid/tables.h"

namespace rankmux::grid::cpu {

// The doubles in a vector.
int VectorWidth();

// Some rows of a grid, rearranged as [y][strip][z][x within the strip]. A strip is one vector wide,
// so a sweep walks through consecutive memory as it goes along z.
struct Strips {
  double* data = nullptr;  // Aligned to a vector.
  Range rows;
  int width = 0;
  int strips = 0;
  int depth = 0;

  Strips() = default;
  Strips(const Lattice& lattice, Range y)
      : rows(y),
        width(VectorWidth()),
        strips(DivideRoundingUp(lattice.npts_local[0], width)),
        depth(lattice.npts_local[2]) {}

  int64_t size() const { return int64_t{rows.size()} * strips * depth * width; }
  double* At(int strip, int y, int z) const {
    return data + ((int64_t{y - rows.first} * strips + strip) * depth + z) * width;
  }
};

// Adds the task's Gaussian times a polynomial in grid steps to the rows of `grid`.
void Collocate(const Tables& tables, const Footprint& footprint, int degree,
               const double* polynomial, const Strips& grid);

// Writes the moments of `grid` times the task's Gaussian.
void Integrate(const Tables& tables, const Footprint& footprint, int degree, double* moments,
               const Strips& grid);

}  // namespace rankmux::grid::cpu

#endif  // RANKMUX_KERNELS_GRID_CPU_SWEEP_H_

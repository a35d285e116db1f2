// The CPU's sweeps over the points of one task, in the widest vectors that the processor has.

#ifndef RANKMUX_KERNELS_GRID_CPU_SWEEP_H_
#define RANKMUX_KERNELS_GRID_CPU_SWEEP_H_

#include <cstdint>

#include "kernels/grid/footprint.h"
#include "kernels/grid/tables.h"

namespace rankmux::grid::cpu {

// The doubles in a vector.
int VectorWidth();

// Part of a grid, rearranged as [strip][y][z][x within the strip]. A strip is one vector wide, so a
// sweep walks through consecutive memory as it goes along z.
struct Strips {
  double* data = nullptr;  // Aligned to a vector.
  int width = VectorWidth();
  Range strips;
  int64_t row_size;
  int64_t strip_size;

  // `xs` must start at a multiple of the width.
  Strips(const Lattice& lattice, Range xs)
      : strips{xs.first / width, xs.last / width},
        row_size(int64_t{lattice.npts_local[2]} * width),
        strip_size(lattice.npts_local[1] * row_size) {}

  int64_t size() const { return strips.size() * strip_size; }
  double* At(int strip) const { return data + (strip - strips.first) * strip_size; }
};

// Adds the task's Gaussian times a polynomial in grid steps to the strips of `grid`.
void Collocate(const Tables& tables, const Footprint& footprint, int degree,
               const double* polynomial, const Strips& grid);

// Writes the moments of `grid` times the task's Gaussian.
void Integrate(const Tables& tables, const Footprint& footprint, int degree, double* moments,
               const Strips& grid);

}  // namespace rankmux::grid::cpu

#endif  // RANKMUX_KERNELS_GRID_CPU_SWEEP_H_

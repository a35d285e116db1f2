// The pointwise step of a call, as the CPU and the GPU each get it.

#ifndef RANKMUX_KERNELS_XC_GRIDS_H_
#define RANKMUX_KERNELS_XC_GRIDS_H_

#include <array>
#include <cstdint>

#include "kernels/xc/functionals/mixture.h"

namespace rankmux::xc {

// The points are added up in chunks, and the host adds those in order.
inline constexpr int kChunkPoints = 4096;

// Sums over points: the energy density, then the lower triangle of the virial density, row by row.
using Totals = std::array<double, 7>;

// Whole grids in the device's memory, each of which is replaced by a derivative of the energy
// density. Those that the functional does not need are null.
struct Grids {
  struct OfSpin {
    double* rho;
    std::array<double*, 3> gradient;
    double* tau;
  };

  int num_chunks() const { return (num_points + kChunkPoints - 1) / kChunkPoints; }

  Mixture mixture;
  int num_spins;
  int32_t num_points;
  std::array<OfSpin, 2> spins;
  Totals* chunks;
};

}  // namespace rankmux::xc

#endif  // RANKMUX_KERNELS_XC_GRIDS_H_

// How the visits of the collocate sweep are shared out among warps.

#ifndef RANKMUX_KERNELS_GRID_GPU_TILING_H_
#define RANKMUX_KERNELS_GRID_GPU_TILING_H_

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/grid/gpu/resident_list.h"

namespace rankmux::grid::gpu {

// As in ResidentList.
struct Tiling {
  std::vector<Tile> tiles;
  std::vector<VisitRun> visit_runs;
  BandStarts band_visit_runs = {};
};

// first_visit[tile * Band::kNumIds + band] is where the visits of that tile and band start. Its
// last element is the number of all visits.
Tiling CutVisitsIntoRuns(std::span<const Lattice> lattices, std::span<const int32_t> first_visit);

}  // namespace rankmux::grid::gpu

#endif  // RANKMUX_KERNELS_GRID_GPU_TILING_H_

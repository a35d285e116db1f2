// The sweeps take the tasks of a list in bands, each with launches of its own. So a few tasks of
// a high degree or of the other rule cost the rest no registers.

#ifndef RANKMUX_KERNELS_GRID_GPU_BAND_H_
#define RANKMUX_KERNELS_GRID_GPU_BAND_H_

#include <array>
#include <cstdint>

#include "kernels/grid/gpu/tuning.h"
#include "kernels/grid/tables.h"

namespace rankmux::grid::gpu {

struct Band {
  static constexpr int kNumIds = 4 * kNumParts;

  Part part;
  bool spheres;  // Or stencils.
  bool high;     // Whether the degree without derivatives is above kMaxLowDegree.

  static constexpr Band Of(Part part, bool spheres, const Shape& shape) {
    return {part, spheres, shape.degree() > kMaxLowDegree};
  }

  constexpr int id() const { return 4 * part + (spheres ? 2 : 0) + (high ? 1 : 0); }
};

// Those whose tasks take longest come first.
constexpr std::array<Band, 4> BandsOf(Part part) {
  return {{{part, true, true}, {part, false, true}, {part, true, false}, {part, false, false}}};
}

// Where each level of each band starts, in an array that is sorted by band and level.
struct BandStarts {
  std::array<int32_t, Band::kNumIds * kMaxLevels + 1> starts;

  constexpr Range Of(Band band, Range levels) const {
    const Range sections = levels + band.id() * kMaxLevels;
    return {starts[sections.first], starts[sections.last + 1] - 1};
  }
  constexpr int total() const { return starts.back(); }
};

}  // namespace rankmux::grid::gpu

#endif  // RANKMUX_KERNELS_GRID_GPU_BAND_H_

// A band is the tasks of a list that have the same Part, the same rule (stencil or sphere) and the
// same class of degree (low or high). Each band is swept by launches of its own, so that a few
// tasks of a high degree or of the other rule do not raise the register use of all the rest.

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
  bool spheres;  // Whether the tasks follow the sphere rule, and not the stencil rule.
  bool high;     // Whether the degree without derivatives is above kMaxLowDegree.

  static constexpr Band Of(Part part, bool spheres, const Shape& shape) {
    return {part, spheres, shape.degree() > kMaxLowDegree};
  }

  constexpr int id() const { return 4 * part + (spheres ? 2 : 0) + (high ? 1 : 0); }
};

// The bands of a part in launch order: those with the slowest tasks first.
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

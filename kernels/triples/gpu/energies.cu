// Turns the W of a Plane into partial energies. A warp owns up to kHolesPerPartial Holes of one
// tuple, and writes their sum to Plane::partials. A lane takes the six permutations of one Holes at
// a time, in registers, so each element of W is read once. The kernel is bound by the device's
// memory and the L1 cache.

#include <algorithm>

#include "base/rounding.h"
#include "kernels/gpu/device.h"
#include "kernels/triples/gpu/plane.h"

namespace rankmux::triples::gpu {
namespace {

constexpr int kThreads = kWarps * kWarpSize;

template <class Number, int kSets>
__global__ __launch_bounds__(kThreads) void SumEnergies(const RANKMUX_GRID_CONSTANT Plane plane) {
  const int index = BlockX() * kWarps + Warp(), partial = index % plane.partials_per_tuple;
  const int b = plane.box.spans[kB].begin + BlockY();
  const int c = plane.box.spans[kC].begin + index / plane.partials_per_tuple;
  if (!plane.box.spans[kC].Holds(c)) return;
  const int place = plane.PlaceOf(b, c);

  double sums[2] = {};
  if (plane.box.RunOfC(plane.a, b).Holds(c)) {
    TupleEnergy<Number> energy(plane.layout, plane.panels, {plane.a, b, c}, plane.ei,
                               plane.W(0, place), kSets == 2 ? plane.W(1, place) : nullptr);
    const int first = partial * kHolesPerPartial;
    const int end = std::min(plane.num_holes, first + kHolesPerPartial);
    for (int i = first + Lane(); i < end; i += kWarpSize) energy.Add(plane.holes[i]);
    sums[0] = WarpSum(energy.t);
    if (kSets == 2) sums[1] = WarpSum(energy.ct);
  }
  double* out = plane.partials + (int64_t{place} * plane.partials_per_tuple + partial) * kSets;
  for (int set = 0; Lane() == 0 && set < kSets; ++set) out[set] = sums[set];
}

template <class Number>
void LaunchFor(Stream& stream, const Plane& plane) {
  const int warps = plane.box.spans[kC].size() * plane.partials_per_tuple;
  Launch(stream, plane.layout.sets == 2 ? SumEnergies<Number, 2> : SumEnergies<Number, 1>,
         {DivideRoundingUp(warps, kWarps), plane.box.spans[kB].size()}, kThreads, plane);
}

}  // namespace

void LaunchEnergies(Stream& stream, const Plane& plane) {
  plane.layout.width == 2 ? LaunchFor<Complex>(stream, plane) : LaunchFor<double>(stream, plane);
}

}  // namespace rankmux::triples::gpu

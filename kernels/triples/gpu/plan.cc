#include "kernels/triples/gpu/plan.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/rounding.h"
#include "kernels/triples/energy.h"
#include "kernels/triples/gpu/tuning.h"

namespace rankmux::triples::gpu {
namespace {

// Returns the side of a box, at most `most` and above two thirds of it, whose products waste the
// smallest fraction of their tiles' columns. If `most` covers all virtuals, returns nv.
int FittingSide(const Layout& layout, int most) {
  if (most >= layout.nv) return layout.nv;
  const auto fill = [&](int64_t side) {
    const int64_t columns = side * layout.no * layout.width;
    return static_cast<double>(columns) / static_cast<double>(RoundUp(columns, kTileColumns));
  };
  int best = most;
  for (int side = most; 3 * side > 2 * most; --side) {
    if (fill(side) > fill(best)) best = side;
  }
  return best;
}

}  // namespace

Plan MakePlan(const HostTensors& host_tensors, int num_holes, uint64_t budget) {
  const Layout& layout = host_tensors.layout();
  const int partials = std::max(1, DivideRoundingUp(num_holes, kHolesPerPartial));
  const double tuples =
      std::min(kPlaneFlops / layout.flops(),
               1.0 * kPlaneDoubles / static_cast<double>(layout.sets * layout.cube()));
  const int ideal = std::clamp(static_cast<int>(std::sqrt(tuples)), 1, layout.nv);

  std::vector<Plan> plans;  // The better ones first.
  const auto consider = [&](int depth, int side, bool streamed) {
    plans.push_back({layout, partials, {depth, FittingSide(layout, side)}, streamed});
  };
  for (int side = ideal; 3 * side >= ideal; --side) consider(1, side, false);
  for (int side = ideal; side > 0; --side)
    consider(std::min({kStreamedDepth, 4 * side - 3, layout.nv}), side, true);
  consider(1, 1, false);

  for (Plan& plan : plans) {
    int64_t doubles = plan.w() + plan.partials();
    for (const Role y : {kA, kB, kC}) {
      for (const Role z : {kA, kB, kC}) doubles += plan.PanelOf(y, z);
    }
    plan.bytes = (kQueues * doubles + layout.no) * sizeof(double) + num_holes * sizeof(Holes) +
                 (plan.streamed ? 0 : host_tensors.storage().size_bytes());
    if (plan.bytes <= budget) return plan;
  }
  return std::ranges::min(plans, {}, &Plan::bytes);
}

}  // namespace rankmux::triples::gpu

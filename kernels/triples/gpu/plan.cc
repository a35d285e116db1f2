#include "kernels/triples/gpu/plan.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/rounding.h"
#include "kernels/triples/gpu/device_box.h"
#include "kernels/triples/gpu/tuning.h"
#include "kernels/triples/holes.h"
#include "kernels/triples/numbering.h"

namespace rankmux::triples::gpu {
namespace {

int MostVirtuals(const Layout& layout) { return std::max({1, layout.nv[0], layout.nv[1]}); }

// Returns the side of a box, at most `most` and above two thirds of it, whose products waste the
// smallest fraction of their tiles' columns. If `most` covers all virtuals, returns their number.
int BestSide(const Layout& layout, int most) {
  if (most >= MostVirtuals(layout)) return MostVirtuals(layout);
  const auto fill = [&](int side) {
    int used = 0, computed = 0;
    for (const int no : layout.no) {
      used += side * no * layout.width;
      computed += RoundUp(side * no * layout.width, kTileColumns);
    }
    return 1.0 * used / std::max(1, computed);
  };
  int best = most;
  for (int side = most; 3 * side > 2 * most; --side) {
    if (fill(side) > fill(best)) best = side;
  }
  return best;
}

// Returns `plan` with each shape that is worth trying, the best first. `places` is how many a
// launch should ideally have; see DeviceBox::places.
std::vector<Plan> Candidates(Plan plan, double places) {
  const int nv = MostVirtuals(plan.layout);
  const int ideal = static_cast<int>(std::clamp<double>(std::sqrt(places), 1, nv));
  const int deepest =
      static_cast<int>(std::clamp<double>(places / ideal / ideal, 1, std::min(nv, kLaunchDepth)));
  std::vector<Plan> plans;
  const auto consider = [&](int launch_depth, int side, bool streamed) {
    const bool moves_pairs = streamed || plan.layout.is_fitted();
    const int depth = moves_pairs ? std::min({kStreamedDepth, 4 * side - 3, nv}) : launch_depth;
    plan.shape = {depth, BestSide(plan.layout, side)};
    plan.launch_depth = std::min(launch_depth, depth);
    plan.streamed = streamed;
    plans.push_back(plan);
  };
  for (const bool streamed : {false, true}) {
    for (int depth = deepest; depth > 1; --depth) consider(depth, ideal, streamed);
    for (int side = ideal; streamed ? side > 0 : 3 * side >= ideal; --side)
      consider(1, side, streamed);
  }
  consider(1, 1, false);
  return plans;
}

}  // namespace

int Plan::partials() const {
  const int turns = DivideRoundingUp(num_holes, kHolesAtOnce);
  return static_cast<int>(std::clamp<int64_t>(places() * turns, 1, kMaxPartials));
}

int64_t Plan::PanelOf(Role y, Role z) const {
  if (!IsPerBox(y, z)) return 0;
  int64_t record = 0;
  for (const SpinCase& spin_case : SpinCasesOf(layout)) {
    const int s = spin_case.SpinOf(y), t = spin_case.SpinOf(z);
    record = std::max(record, y == z ? layout.single(s) : layout.pair(s, t));
  }
  const auto most = [&](Role role) { return role == kA ? shape.depth : shape.side; };
  return record * most(y) * (y == z ? 1 : most(z));
}

Plan MakePlan(const Layout& layout, uint64_t storage_bytes, uint64_t budget) {
  Plan common = {layout};
  double flops = 1;
  uint64_t list_bytes = (layout.no[0] + layout.no[1]) * sizeof(double);
  for (const SpinCase& spin_case : SpinCasesOf(layout)) {
    const int holes = static_cast<int>(AllHoles(layout, spin_case).size());
    common.scratch_per_place =
        std::max(common.scratch_per_place, ScratchPerPlace(layout, spin_case));
    common.num_holes = std::max(common.num_holes, holes);
    flops = std::max(flops, FlopsPerTuple(layout, spin_case));
    list_bytes += holes * sizeof(Holes);
  }
  const auto scratch = static_cast<double>(std::max<int64_t>(1, common.scratch_per_place));
  std::vector<Plan> plans =
      Candidates(common, std::min(kLaunchFlops / flops, double{kLaunchDoubles} / scratch));
  for (Plan& plan : plans) {
    int64_t doubles = plan.scratch() + int64_t{plan.partials()} * layout.sets;
    for (const Role y : {kA, kB, kC}) {
      for (const Role z : {kA, kB, kC}) doubles += plan.PanelOf(y, z);
    }
    plan.bytes =
        kQueues * doubles * sizeof(double) + list_bytes + (plan.streamed ? 0 : storage_bytes);
    if (plan.bytes <= budget) return plan;
  }
  return std::ranges::min(plans, {}, &Plan::bytes);
}

}  // namespace rankmux::triples::gpu

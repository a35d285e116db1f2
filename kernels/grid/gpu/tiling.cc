#include "kernels/grid/gpu/tiling.h"

#include <algorithm>
#include <array>

#include "base/rounding.h"

namespace rankmux::grid::gpu {

Tiling CutVisitsIntoRuns(std::span<const Lattice> lattices, std::span<const int32_t> first_visit) {
  const int longest = std::clamp(first_visit.back() / kWantedRuns, kMinRunLength, kMaxRunLength);
  Tiling tiling;
  std::array<std::vector<VisitRun>, size_t{Band::kNumIds} * kMaxLevels> sections;
  int copies = 0;
  for (int level = 0; level < std::ssize(lattices); ++level) {
    const Int3 n = TilesOf(lattices[level]);
    for (int i = 0; i < n[0] * n[1] * n[2]; ++i) {
      const auto tile = static_cast<int32_t>(tiling.tiles.size());
      const int first_copy = copies;
      for (int band = 0; band < Band::kNumIds; ++band) {
        int visit = first_visit[tile * Band::kNumIds + band];
        const int end = first_visit[tile * Band::kNumIds + band + 1];
        while (visit < end) {
          // Runs of about equal length, rounded up to the visits that a warp stages at a time.
          const int equal = (end - visit) / DivideRoundingUp(end - visit, longest);
          const int length = std::min(end - visit, RoundUp(equal, kRunLengthStep));
          sections[band * kMaxLevels + level].push_back({tile, copies++, visit, length});
          visit += length;
        }
      }
      const Int3 origin = {i % n[0] * kTileEdge, i / n[0] % n[1] * kTileEdge,
                           i / (n[0] * n[1]) * kTileDepth};
      tiling.tiles.push_back({level, origin, first_copy, copies - first_copy});
    }
  }

  for (size_t s = 0; s < sections.size(); ++s) {
    std::ranges::stable_partition(
        sections[s], [&](const VisitRun& run) { return 4 * run.num_visits > 3 * longest; });
    tiling.visit_runs.insert(tiling.visit_runs.end(), sections[s].begin(), sections[s].end());
    tiling.band_visit_runs.starts[s + 1] = static_cast<int32_t>(tiling.visit_runs.size());
  }
  return tiling;
}

}  // namespace rankmux::grid::gpu

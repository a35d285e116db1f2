// From the levels of a density to its plane waves, and from a potential to its levels. The levels
// stay on the device where they can; see grid/device_levels.h.

#include <algorithm>
#include <utility>

#include "client/cp2k/grid/device_levels.h"
#include "client/cp2k/pw/seam.h"
#include "client/cp2k/pw/section.h"
#include "client/cp2k/pw/transform.h"

namespace rankmux::cp2k::pw {
namespace {

bool is_integration_next = false;

// A potential whose levels some ranks have on the device, until they have integrated it.
struct PendingPotential {
  Levels levels;
  const RealArray* potential;
  const void* pw_env;
  Communicator communicator;
};
std::optional<PendingPotential> pending;

// A term for each level. Empty unless CP2K interpolates between the levels by FFT, and its main
// level is the first. That one is not valid unless it lies on `grid`.
std::vector<Term> LevelsOf(const Levels& levels, const void* pw_env, const Grid& grid) {
  int main_level = 0;
  const void* interpolator = nullptr;
  original::get_environment(pw_env, nullptr, nullptr, nullptr, nullptr, &main_level, nullptr,
                            nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, &interpolator);
  if (main_level != 1 || Section(interpolator).Integer("KIND") != kFourierInterpolation) return {};
  std::vector<Term> terms;
  for (const Part& level : Part::Of(levels)) terms.push_back({level});
  if (!terms.empty()) terms[0].part.is_valid &= terms[0].part.grid == grid.native;
  return terms;
}

DeviceLevels::Grids ValuesOf(const std::vector<Part>& levels) {
  DeviceLevels::Grids grids;
  for (const Part& level : levels) grids.push_back(level.values);
  return grids;
}

void PlaceOnDevice(std::vector<Part>& levels, const client::Group& group) {
  size_t first = 0;
  for (Part& level : levels) {
    level.region = group.Locate(DeviceLevels::OfThisRank().handle(), first, level.values.size());
    first += level.values.size();
  }
}

}  // namespace

void ServeDensity(const void* pw_env, const Levels* levels, RealArray* rho,
                  ComplexArray* rho_waves) {
  DeviceLevels& device = DeviceLevels::OfThisRank();
  const auto run_original = [&] {
    device.RedoOnHost();
    original::density(pw_env, levels, rho, rho_waves);
  };
  const std::optional<Grid> grid = Grid::Of(rho->grid);
  std::vector<Term> terms = grid ? LevelsOf(*levels, pw_env, *grid) : std::vector<Term>();
  if (!grid || terms.empty()) {
    device.ExpectNoDensities();
    return Decline(Kind::kPw, run_original);
  }

  Operation operation = TransformOf(Seam::kDensity, *grid, std::move(terms),
                                    {{Part::Of(*rho, *grid)}, {Part::Of(*rho_waves, *grid)}},
                                    /*ffts=*/6, /*grids=*/3);
  bool is_reachable = false;
  operation.place = [&](Operation& self, const client::Group& group, bool repeats) {
    is_reachable = device.IsReachedBy(group.client());
    if (is_reachable && !repeats && device.Holds(ValuesOf(self.inputs)))
      return PlaceOnDevice(self.inputs, group);
    device.RedoOnHost();
  };
  operation.run_original = run_original;
  const Outcome outcome = Perform(std::move(operation));
  device.Release();
  device.ExpectDensity(grid->npts, outcome.is_trusted && is_reachable);
}

void ExpectIntegration() { is_integration_next = true; }

void ServePotential(const Levels* levels, const RealArray* potential, const void* pw_env) {
  const bool is_integrated = std::exchange(is_integration_next, false);
  const auto run_original = [&] { original::potential(levels, potential, pw_env); };
  const std::optional<Grid> grid = Grid::Of(potential->grid);
  std::vector<Term> terms = grid ? LevelsOf(*levels, pw_env, *grid) : std::vector<Term>();
  if (!grid || terms.empty()) return Decline(Kind::kPw, run_original);

  // The potential has been multiplied by the volume of a point.
  for (Term& level : terms) {
    const Int3& npts = level.part.npts;
    level.scale = static_cast<double>(grid->points) / (1.0 * npts[0] * npts[1] * npts[2]);
  }
  DeviceLevels& device = DeviceLevels::OfThisRank();
  Operation operation = TransformOf(Seam::kPotential, *grid, {{Part::Of(*potential, *grid)}},
                                    std::move(terms), /*ffts=*/3, /*grids=*/is_integrated ? 1 : 3);
  operation.place = [&](Operation& self, const client::Group& group, bool repeats) {
    if (!is_integrated || repeats || !device.IsReachedBy(group.client())) return;
    device.HoldPotential(ValuesOf(self.outputs));
    PlaceOnDevice(self.outputs, group);
  };
  operation.run_original = [&] {
    device.Discard();
    run_original();
  };
  if (Perform(std::move(operation)).is_on_device)
    pending = {*levels, potential, pw_env, grid->communicator};
}

// Every rank comes here, even one whose list is empty. If any has lost its levels, all must help to
// make them again.
void FinishPotential(const void* list, bool compute_tau, int natoms, int nlevels,
                     const int* npts_local, const Buffer* pab, Buffer* const* grids, Buffer* hab,
                     double* forces, double* virial) {
  const auto integrate = [&] {
    original::integrate(list, compute_tau, natoms, nlevels, npts_local, pab, grids, hab, forces,
                        virial);
  };
  integrate();
  if (!pending) return;
  const PendingPotential made = *std::exchange(pending, std::nullopt);
  DeviceLevels& device = DeviceLevels::OfThisRank();
  const int32_t has_failed = device.has_failed() ? 1 : 0;
  has_failed != 0 ? device.Discard() : device.Release();
  if (std::ranges::count(made.communicator.AllGather(has_failed), 1) == 0) return;
  original::potential(&made.levels, made.potential, made.pw_env);
  if (has_failed != 0) integrate();
}

}  // namespace rankmux::cp2k::pw

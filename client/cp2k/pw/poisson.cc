// The periodic Poisson equation, in one loop on the host. CP2K's routine also makes three gradients
// in every call, whether they are wanted or not. No daemon takes part, so these calls are not
// counted.

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numbers>
#include <numeric>
#include <set>
#include <utility>
#include <vector>

#include "client/cp2k/accounts.h"
#include "client/cp2k/groups/roster.h"
#include "client/cp2k/pw/costs.h"
#include "client/cp2k/pw/operation.h"
#include "client/cp2k/pw/seam.h"
#include "client/cp2k/threads.h"

namespace rankmux::cp2k::pw {
namespace {

// The solvers, with the ids of their grids, whose results have fitted the formula on this rank.
auto& Checked() {
  static auto* checked = new std::set<std::pair<const void*, int>>();
  return *checked;
}

bool has_differed = false;

class Equation {
 public:
  Equation(const Grid& grid, const ComplexArray& density, ComplexArray& potential)
      : grid_(grid), density_(density.values.AsSpan()), potential_(potential.values.AsSpan()) {}

  // Calls use(i, the potential of wave i) for this rank's waves, and returns their energy.
  template <class Use>
  double Sweep(Use use) const {
    constexpr size_t kBlock = 1024;  // Short sums lose few digits.
    std::vector<double> sums((density_.size() + kBlock - 1) / kBlock);
    ForEachPiece(sums.size(), density_.size_bytes(), [&](size_t begin, size_t end) {
      for (size_t block = begin; block < end; ++block) {
        double sum = 0;
        for (size_t i = block * kBlock; i < std::min(density_.size(), (block + 1) * kBlock); ++i) {
          const double square = grid_.squares[i], re = density_[i].real(), im = density_[i].imag();
          const double kernel = square > 0 ? 4 * std::numbers::pi / square : 0;
          sum += kernel * (re * re + im * im);
          use(i, kernel * density_[i]);
        }
        sums[block] = sum;
      }
    });
    return grid_.volume / 2 *
           static_cast<double>(std::accumulate(sums.rbegin(), sums.rend(), 0.0L));
  }

  double Solve() const {
    return Sweep([&](size_t i, std::complex<double> value) { potential_[i] = value; });
  }

  // Collective. Whether CP2K has found what Solve would.
  Comparison Compare(const double* energy) const {
    constexpr double kTolerance = 1e-12;
    struct Findings {
      double energy, wrong_waves;
    } all = {};
    std::atomic<int64_t> wrong = 0;
    const double own = Sweep([&](size_t i, std::complex<double> value) {
      if (!(std::norm(potential_[i] - value) <= kTolerance * kTolerance * std::norm(value)))
        ++wrong;
    });
    for (const Findings& rank :
         grid_.communicator.AllGather(Findings{own, static_cast<double>(wrong)}))
      all = {all.energy + rank.energy, all.wrong_waves + rank.wrong_waves};
    const double difference =
        energy != nullptr ? std::abs(all.energy - *energy) / std::max(1.0, all.energy) : 0;
    return {difference, all.wrong_waves > 0 || !(difference <= kTolerance)};
  }

 private:
  const Grid& grid_;
  const std::span<const std::complex<double>> density_;
  const std::span<std::complex<double>> potential_;
};

// Whether this is a call that Equation solves. The answer is the same on every rank.
bool IsPlain(const void* solver, const Grid& grid, const ComplexArray& density,
             const ComplexArray& potential) {
  return !grid.is_half_space && potential.grid == density.grid && &potential != &density &&
         MemberOf<int>(solver, Offsets().poisson_solver) == kPeriodicSolver &&
         !(ModeOf(Kind::kPw) == "auto" && IsTiny(grid.points)) && !IsInParallelRegion() &&
         IsInReach(grid.communicator);
}

}  // namespace

void SolveOnHost(void* solver, const ComplexArray* density, double* energy, ComplexArray* potential,
                 double* stress, const void* core_density, const void* greens_function,
                 const void* other_density) {
  const auto run_original = [&] {
    original::poisson(solver, density, energy, potential, stress, core_density, greens_function,
                      other_density);
  };
  const std::optional<Grid> grid = Grid::Of(density->grid);
  if (stress != nullptr || greens_function != nullptr || other_density != nullptr || !grid ||
      !IsPlain(solver, *grid, *density, *potential)) {
    return run_original();
  }

  // A solver that has been changed must rebuild itself, which only CP2K's routine does.
  const std::pair key(static_cast<const void*>(solver), grid->id);
  if (MemberOf<Logical>(solver, Offsets().poisson_must_rebuild) != 0) Checked().erase(key);

  // What a rank can do. The least of all counts.
  enum class Ability : uint8_t { kNothing, kCheck, kSolve };
  struct Contribution {
    double energy;
    Ability ability;
  } own = {0, Ability::kNothing};
  const Equation equation(*grid, *density, *potential);
  if (HasServed() && !has_differed && Part::Of(*density, *grid).is_valid &&
      Part::Of(*potential, *grid).is_valid && potential->values.data != density->values.data) {
    own = Checked().contains(key) && !IsVerifying()
              ? Contribution{equation.Solve(), Ability::kSolve}
              : Contribution{0, Ability::kCheck};
  }
  Contribution all = {0, Ability::kSolve};
  for (const Contribution& rank : grid->communicator.AllGather(own))
    all = {all.energy + rank.energy, std::min(all.ability, rank.ability)};

  if (all.ability == Ability::kSolve) {
    if (energy != nullptr) *energy = all.energy;
    return;
  }
  run_original();
  if (all.ability == Ability::kNothing) return;
  const Comparison comparison = equation.Compare(energy);
  Report(Kind::kPw, comparison, "CP2K solves Poisson's equation itself");
  has_differed = comparison.is_wrong;

  constexpr size_t kMostSolvers = 64;  // Each new cell can bring another.
  if (Checked().size() == kMostSolvers) Checked().clear();
  Checked().insert(key);
}

}  // namespace rankmux::cp2k::pw

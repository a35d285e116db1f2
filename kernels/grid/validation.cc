#include "kernels/grid/validation.h"

#include <algorithm>
#include <cmath>
#include <future>
#include <span>
#include <string_view>

#include "base/status.h"
#include "kernels/grid/cartesian.h"
#include "kernels/grid/footprint.h"
#include "kernels/grid/lattice.h"

namespace rankmux::grid {
namespace {

// No calculation has grid steps outside this range, in bohr, and inside it no power overflows.
constexpr double kLeastStep = 1e-6;
constexpr double kGreatestStep = 1e6;

[[gnu::cold, gnu::noinline]] absl::Status OutOfRange(std::string_view field, int64_t value,
                                                     int64_t first, int64_t last) {
  if (last < first) return Invalid("%s is %d, but there are none", field, value);
  return Invalid("%s is %d, outside %d..%d", field, value, first, last);
}

inline absl::Status InRange(std::string_view field, int64_t value, int64_t first, int64_t last) {
  return first <= value && value <= last ? absl::OkStatus() : OutOfRange(field, value, first, last);
}

// Calls check(item) on the items from `first` to before `end`, and says in the error which one
// failed. Flattening it leaves only comparisons in the loop over tasks.
template <class Items, class Check>
[[gnu::flatten]] absl::Status Each(std::string_view name, const Items& items, Check check,
                                   size_t first = 0, size_t end = SIZE_MAX) {
  for (size_t i = first; i < std::min(end, items.size()); ++i) {
    if (const absl::Status status = check(items[i]); !status.ok()) {
      return Invalid("%s %d: %s", name, i, status.message());
    }
  }
  return absl::OkStatus();
}

// As Each, but on a few threads if there are enough items to pay for starting them.
template <class Items, class Check>
absl::Status EachInParallel(std::string_view name, const Items& items, Check check) {
  constexpr size_t kMaxThreads = 8, kLeastPerThread = 8192;
  const size_t parts = std::clamp<size_t>(items.size() / kLeastPerThread, 1, kMaxThreads);
  const auto check_part = [&](size_t part) {
    return Each(name, items, check, items.size() * part / parts, items.size() * (part + 1) / parts);
  };
  std::vector<std::future<absl::Status>> others;
  for (size_t part = 1; part < parts; ++part) others.push_back(std::async(check_part, part));
  absl::Status first_error = check_part(0);
  for (std::future<absl::Status>& other : others) first_error.Update(other.get());
  return first_error;
}

absl::Status CheckCell(const Level& level, bool orthorhombic) {
  const Mat3& dh = level.dh;
  double determinant = 0;
  double volume_if_square = 1;
  for (int i = 0; i < 3; ++i) {
    const double step = std::hypot(dh[i][0], dh[i][1], dh[i][2]);
    if (step == 0) return Invalid("dh is singular: row %d is zero", i);
    if (!(step >= kLeastStep && step <= kGreatestStep)) {
      return Invalid("dh row %d has length %g, outside %g..%g", i, step, kLeastStep, kGreatestStep);
    }
    if (orthorhombic &&
        !(dh[i][i] > 0 && std::hypot(dh[i][(i + 1) % 3], dh[i][(i + 2) % 3]) <= 1e-10 * step)) {
      return Invalid("dh row %d is (%g, %g, %g), but orthorhombic needs a positive diagonal dh", i,
                     dh[i][0], dh[i][1], dh[i][2]);
    }
    const int j = (i + 1) % 3, k = (i + 2) % 3;
    determinant += dh[0][i] * (dh[1][j] * dh[2][k] - dh[1][k] * dh[2][j]);
    volume_if_square *= step;
  }
  if (std::abs(determinant) < 1e-6 * volume_if_square) {
    return Invalid("dh is singular: its determinant is %g", determinant);
  }
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) {
      double product = 0;
      for (int k = 0; k < 3; ++k) product += dh[i][k] * level.dh_inv[k][j];
      if (!(std::abs(product - (i == j ? 1 : 0)) <= 1e-6)) {
        return Invalid("dh_inv is not the inverse of dh: their product has %g at (%d, %d)", product,
                       i, j);
      }
    }
  }
  return absl::OkStatus();
}

absl::Status CheckLevel(const Level& level, bool orthorhombic) {
  for (int d = 0; d < 3; ++d) {
    RETURN_IF_ERROR(InRange("npts_global", level.npts_global[d], 1, kMaxAxisPoints));
    RETURN_IF_ERROR(InRange("npts_local", level.npts_local[d], 1, kMaxAxisPoints));
    RETURN_IF_ERROR(InRange("border_width", level.border_width[d], 0, level.npts_local[d]));
  }
  RETURN_IF_ERROR(InRange("the product of npts_local", level.points(), 1, kMaxLevelPoints));
  return CheckCell(level, orthorhombic);
}

absl::Status CheckSet(const Basis& basis, const Set& set) {
  RETURN_IF_ERROR(InRange("lmax", set.lmax, 0, kMaxL));
  RETURN_IF_ERROR(InRange("lmin", set.lmin, 0, set.lmax));
  RETURN_IF_ERROR(InRange("npgf", set.npgf, 0, basis.maxpgf));
  RETURN_IF_ERROR(InRange("first_sgf", set.first_sgf, 0, basis.nsgf));
  RETURN_IF_ERROR(InRange("nsgf", set.nsgf, 0, basis.nsgf - set.first_sgf));
  const int columns = set.npgf * NumCartesians(set.lmax);
  if (columns > basis.maxco) {
    return Invalid("maxco is %d, but npgf and lmax need %d", basis.maxco, columns);
  }
  for (int p = 0; p < set.npgf; ++p) {
    const double zet = basis.zet[(&set - basis.sets.data()) * basis.maxpgf + p];
    if (!(std::isfinite(zet) && zet >= 0)) {
      return Invalid("exponent zet[%d] is %g; it must be finite and not negative", p, zet);
    }
  }
  return absl::OkStatus();
}

absl::Status CheckBasis(const Basis& basis) {
  RETURN_IF_ERROR(InRange("the number of sets", std::ssize(basis.sets), 0, kMaxSets));
  RETURN_IF_ERROR(InRange("nsgf", basis.nsgf, 0, kMaxFunctions));
  RETURN_IF_ERROR(InRange("maxpgf", basis.maxpgf, 0, kMaxPrimitives));
  RETURN_IF_ERROR(InRange("maxco", basis.maxco, 0, int64_t{kMaxPrimitives} * NumCartesians(kMaxL)));
  if (std::ssize(basis.sphi) != int64_t{basis.nsgf} * basis.maxco) {
    return Invalid("sphi has %d values, not nsgf x maxco = %d x %d", basis.sphi.size(), basis.nsgf,
                   basis.maxco);
  }
  if (basis.zet.size() != basis.sets.size() * basis.maxpgf) {
    return Invalid("zet has %d values, not nset x maxpgf = %d x %d", basis.zet.size(),
                   basis.sets.size(), basis.maxpgf);
  }
  return Each("set", basis.sets, [&](const Set& set) { return CheckSet(basis, set); });
}

// Checks atoms and tasks against levels and kinds that have passed.
class TaskChecker {
 public:
  explicit TaskChecker(const Problem& problem) : problem_(problem) {
    for (const Level& level : problem.levels) {
      Bounds bounds = {MakeLattice(level, problem.orthorhombic, 0)};
      for (int d = 0; d < 3; ++d) {
        const double scale = bounds.lattice.steps_per_bohr[d];
        const int steps = std::min(kMaxRadiusSteps, kMaxRadiusCells * level.npts_global[d]);
        bounds.max_radius = std::min(bounds.max_radius, steps / scale);
        bounds.distributed |= level.npts_local[d] < level.npts_global[d];
        max_coordinate_ = std::min(max_coordinate_, kMaxCoordinateSteps / scale);
      }
      levels_.push_back(bounds);
    }
  }

  absl::Status CheckVector(std::string_view field, const Vec3& v) const {
    for (const double x : v) {
      if (!(std::abs(x) <= max_coordinate_)) {
        return Invalid("%s holds %g; it must be finite and within %g", field, x, max_coordinate_);
      }
    }
    return absl::OkStatus();
  }

  absl::Status Check(const Task& task) const {
    RETURN_IF_ERROR(InRange("level", task.level, 0, std::ssize(levels_) - 1));
    RETURN_IF_ERROR(InRange("block", task.block, 0, std::ssize(problem_.block_offsets) - 1));
    RETURN_IF_ERROR(InRange("border_mask", task.border_mask, 0, 63));
    RETURN_IF_ERROR(CheckPrimitive(kFieldsOfA, task.iatom, task.iset, task.ipgf));
    RETURN_IF_ERROR(CheckPrimitive(kFieldsOfB, task.jatom, task.jset, task.jpgf));
    RETURN_IF_ERROR(CheckVector("rab", task.rab));

    const double za = Exponent(task.iatom, task.iset, task.ipgf);
    const double zb = Exponent(task.jatom, task.jset, task.jpgf);
    if (za + zb == 0) return Invalid("the exponents (zet) of both primitives are zero");

    const Bounds& level = levels_[task.level];
    if (!(task.radius >= 0 && task.radius <= level.max_radius)) {
      return Invalid("radius is %g, outside 0..%g (the limits are %d grid steps and %d cells)",
                     task.radius, level.max_radius, kMaxRadiusSteps, kMaxRadiusCells);
    }
    // The sphere rule clips at the edge of the local grid, but a stencil has to fit.
    if (level.distributed && problem_.orthorhombic && task.border_mask == 0) {
      return CheckFit(
          task, level.lattice,
          Place(task, problem_.atom_positions[task.iatom], za, zb, level.lattice, true));
    }
    return absl::OkStatus();
  }

 private:
  struct Bounds {
    Lattice lattice;
    double max_radius = INFINITY;
    bool distributed = false;
  };

  using Fields = std::array<std::string_view, 3>;
  static constexpr Fields kFieldsOfA = {"iatom", "iset", "ipgf"};
  static constexpr Fields kFieldsOfB = {"jatom", "jset", "jpgf"};

  absl::Status CheckPrimitive(const Fields& fields, int atom, int set, int pgf) const {
    RETURN_IF_ERROR(InRange(fields[0], atom, 0, std::ssize(problem_.atom_kinds) - 1));
    const Basis& basis = problem_.kinds[problem_.atom_kinds[atom]];
    RETURN_IF_ERROR(InRange(fields[1], set, 0, std::ssize(basis.sets) - 1));
    return InRange(fields[2], pgf, 0, basis.sets[set].npgf - 1);
  }

  double Exponent(int atom, int set, int pgf) const {
    const Basis& basis = problem_.kinds[problem_.atom_kinds[atom]];
    return basis.zet[set * basis.maxpgf + pgf];
  }

  static absl::Status CheckFit(const Task& task, const Lattice& lattice,
                               const Footprint& footprint) {
    for (int d = 0; d < 3; ++d) {
      const Range indices = footprint.box[d] + footprint.corner[d];
      if (lattice.npts_local[d] < lattice.npts_global[d] && !indices.empty() &&
          (indices.first < 0 || indices.last >= lattice.npts_local[d])) {
        return Invalid(
            "the sphere of radius %g does not fit the distributed grid: it covers %d..%d along %c, "
            "where npts_local is %d",
            task.radius, indices.first, indices.last, "xyz"[d], lattice.npts_local[d]);
      }
    }
    return absl::OkStatus();
  }

  const Problem& problem_;
  std::vector<Bounds> levels_;
  double max_coordinate_ = INFINITY;
};

}  // namespace

absl::Status Validate(const Problem& problem) {
  RETURN_IF_ERROR(InRange("the number of levels", std::ssize(problem.levels), 1, kMaxLevels));
  RETURN_IF_ERROR(InRange("the number of kinds", std::ssize(problem.kinds), 0, kMaxKinds));
  RETURN_IF_ERROR(InRange("the number of tasks", std::ssize(problem.tasks), 0, kMaxTasks));
  if (problem.atom_kinds.size() != problem.atom_positions.size()) {
    return Invalid("atom_kinds has %d atoms, but atom_positions has %d", problem.atom_kinds.size(),
                   problem.atom_positions.size());
  }
  RETURN_IF_ERROR(Each("level", problem.levels, [&](const Level& level) {
    return CheckLevel(level, problem.orthorhombic);
  }));
  RETURN_IF_ERROR(Each("kind", problem.kinds, CheckBasis));
  RETURN_IF_ERROR(Each("atom", problem.atom_kinds, [&](int kind) {
    return InRange("atom_kinds", kind, 0, std::ssize(problem.kinds) - 1);
  }));

  const TaskChecker checker(problem);
  RETURN_IF_ERROR(Each("atom", problem.atom_positions, [&](const Vec3& position) {
    return checker.CheckVector("atom_positions", position);
  }));
  return EachInParallel("task", problem.tasks,
                        [&](const Task& task) { return checker.Check(task); });
}

}  // namespace rankmux::grid

#include "kernels/grid/random_problem.h"

#include <algorithm>
#include <random>

#include "base/rounding.h"
#include "kernels/grid/cartesian.h"

namespace rankmux::grid {
namespace {

constexpr int kAtoms = 3;

class Random {
 public:
  explicit Random(uint32_t seed) : engine_(seed) {}

  double Real(double low, double high) {
    return std::uniform_real_distribution(low, high)(engine_);
  }
  int Below(int limit) { return std::uniform_int_distribution(0, limit - 1)(engine_); }
  Vec3 Vector(double size) { return {Real(-size, size), Real(-size, size), Real(-size, size)}; }

 private:
  std::mt19937 engine_;
};

Mat3 Inverse(const Mat3& m) {
  Mat3 inverse;
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) {
      const int i1 = (i + 1) % 3, i2 = (i + 2) % 3, j1 = (j + 1) % 3, j2 = (j + 2) % 3;
      inverse[j][i] = m[i1][j1] * m[i2][j2] - m[i1][j2] * m[i2][j1];
    }
  }
  const double det = m[0][0] * inverse[0][0] + m[0][1] * inverse[1][0] + m[0][2] * inverse[2][0];
  for (Vec3& row : inverse) {
    for (double& element : row) element /= det;
  }
  return inverse;
}

Level RandomLevel(const Recipe& recipe, int coarseness, Random& random) {
  Level level = {};
  for (int d = 0; d < 3; ++d) {
    if (!recipe.orthorhombic) level.dh[d] = random.Vector(0.08 * coarseness);
    level.dh[d][d] = random.Real(0.25, 0.35) * coarseness;
    level.npts_local[d] = level.npts_global[d] = DivideRoundingUp(recipe.points[d], coarseness);
    level.shift_local[d] = random.Below(40) - 20;
    if (recipe.distributed) {
      level.npts_local[d] += d == 1 ? 3 : -2;
      level.border_width[d] = 1 + random.Below(2);
    }
  }
  level.dh_inv = Inverse(level.dh);
  return level;
}

Basis RandomBasis(int max_l, Random& random) {
  Basis basis = {.maxco = 2 * NumCartesians(max_l), .maxpgf = 2};
  for (const int lmax : {max_l, random.Below(max_l + 1)}) {
    const Set set = {random.Below(lmax + 1), lmax, 2, 1 + random.Below(3), basis.nsgf};
    basis.sets.push_back(set);
    basis.nsgf += set.nsgf;
    for (int pgf = 0; pgf < 2; ++pgf) basis.zet.push_back(random.Real(0.6, 3));
  }
  for (int i = 0; i < basis.nsgf * basis.maxco; ++i) {
    basis.sphi.push_back(random.Below(4) == 0 ? 0 : random.Real(-1, 1));
  }
  return basis;
}

}  // namespace

Problem RandomProblem(const Recipe& recipe) {
  Random random(recipe.seed);
  Problem problem = {.orthorhombic = recipe.orthorhombic};
  for (const int coarseness : {1, 2, 3}) {
    problem.levels.push_back(RandomLevel(recipe, coarseness, random));
  }
  problem.kinds = {RandomBasis(recipe.max_l, random), RandomBasis(recipe.max_l, random)};
  for (int atom = 0; atom < kAtoms; ++atom) {
    problem.atom_positions.push_back(random.Vector(8));
    problem.atom_kinds.push_back(atom % 2);
  }
  for (int block = 0; block < kAtoms * kAtoms; ++block)
    problem.block_offsets.push_back(40L * block);

  for (int i = 0; i < recipe.tasks; ++i) {
    const int iatom = random.Below(kAtoms), jatom = random.Below(kAtoms);
    problem.tasks.push_back({.level = random.Below(2),
                             .iatom = iatom,
                             .jatom = jatom,
                             .iset = i > 0 ? random.Below(2) : 0,
                             .jset = i > 0 ? random.Below(2) : 0,
                             .ipgf = random.Below(2),
                             .jpgf = random.Below(2),
                             .border_mask = recipe.distributed ? 1 + random.Below(63) : 0,
                             .block = std::min(iatom, jatom) * kAtoms + std::max(iatom, jatom),
                             .radius = recipe.max_radius * (i > 0 ? random.Real(0, 1) : 1),
                             .rab = random.Vector(0.6)});
  }
  return problem;
}

}  // namespace rankmux::grid

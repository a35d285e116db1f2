// Grid work as a rank describes it. docs/grid.md has the mathematics. The words are CP2K's:
//
//   pab, hab   the density matrix that is collocated, and the matrix of integrals that comes back
//   set        basis functions of one atom that share their exponents
//   pgf        a primitive Gaussian: one exponent (zet) of a set
//   sgf        a contracted spherical function; sphi expands it in Cartesian primitives
//   level      one of the grids, which differ in resolution
//
// All indices are zero-based and all lengths in bohr.

#ifndef RANKMUX_KERNELS_GRID_PROBLEM_H_
#define RANKMUX_KERNELS_GRID_PROBLEM_H_

#include <array>
#include <cstdint>
#include <vector>

#include "base/bulk_vector.h"

namespace rankmux::grid {

inline constexpr int kMaxL = 7;
inline constexpr int kMaxLevels = 16;
inline constexpr int kMaxKinds = 256;
inline constexpr int kMaxTasks = 1 << 25;
inline constexpr int kMaxAtoms = 1 << 24;
inline constexpr int kMaxBlocks = 1 << 25;
inline constexpr int kMaxSets = 1024;       // Of one kind.
inline constexpr int kMaxFunctions = 4096;  // Of one kind.
inline constexpr int kMaxPrimitives = 256;  // Of one set.
inline constexpr int kMaxAxisPoints = 1 << 16;
inline constexpr int64_t kMaxLevelPoints = INT32_MAX;
inline constexpr int64_t kMaxBlockOffset = int64_t{1} << 40;
inline constexpr int kMaxRadiusSteps = 480;
inline constexpr int kMaxRadiusCells = 32;
inline constexpr double kMaxCoordinateSteps = 1e6;

// Derivatives raise the degree of a product of two functions by at most kMaxExtraDegree.
inline constexpr int kMaxExtraDegree = 4;
inline constexpr int kMaxDegree = 2 * kMaxL + kMaxExtraDegree;

using Int3 = std::array<int32_t, 3>;
using Vec3 = std::array<double, 3>;
using Mat3 = std::array<Vec3, 3>;

// The product of a primitive on iatom, at A, and one on jatom, at A + rab.
struct Task {
  int32_t level;
  int32_t iatom, jatom;
  int32_t iset, jset;
  int32_t ipgf, jpgf;
  int32_t border_mask;  // Bits 2d and 2d + 1 leave out the lower and upper border of axis d.
  int32_t block;
  double radius;
  Vec3 rab;
};

// The grid point I lies at I . dh, and its value at the local index
// (I - shift_local) mod npts_global, with x running fastest.
struct Level {
  Int3 npts_global;
  Int3 npts_local;
  Int3 shift_local;
  Int3 border_width;
  Mat3 dh;
  Mat3 dh_inv;

  constexpr int64_t points() const {
    return int64_t{npts_local[0]} * npts_local[1] * npts_local[2];
  }
};

struct Set {
  int32_t lmin, lmax;
  int32_t npgf;
  int32_t nsgf;
  int32_t first_sgf;
};

struct Basis {
  int32_t nsgf = 0;
  int32_t maxco = 0;
  int32_t maxpgf = 0;
  std::vector<Set> sets;
  std::vector<double> sphi;  // [nsgf][maxco]
  std::vector<double> zet;   // [sets][maxpgf]
};

struct Problem {
  bool orthorhombic = false;
  std::vector<Level> levels;
  std::vector<Basis> kinds;
  std::vector<Vec3> atom_positions;
  std::vector<int32_t> atom_kinds;
  std::vector<int64_t> block_offsets;  // Into pab and hab, in doubles.
  BulkVector<Task> tasks;
};

}  // namespace rankmux::grid

#endif  // RANKMUX_KERNELS_GRID_PROBLEM_H_

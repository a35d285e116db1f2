// The numbering of monomials x^i y^j z^k: by rising degree, then falling i, then falling j.
// It serves basis functions, polynomials and moments alike.

#ifndef RANKMUX_KERNELS_GRID_CARTESIAN_H_
#define RANKMUX_KERNELS_GRID_CARTESIAN_H_

#include "kernels/grid/problem.h"

namespace rankmux::grid {

// The number of monomials up to degree l, which may be -1.
constexpr int NumCartesians(int l) { return (l + 1) * (l + 2) * (l + 3) / 6; }

// The number of monomials of exactly degree l, or of those in two variables up to degree l.
constexpr int NumPlanar(int l) { return (l + 1) * (l + 2) / 2; }

constexpr int PlanarIndex(int j, int k) { return NumPlanar(j + k - 1) + k; }

constexpr int CartesianIndex(int i, int j, int k) {
  return NumCartesians(i + j + k - 1) + PlanarIndex(j, k);
}
constexpr int CartesianIndex(const Int3& p) { return CartesianIndex(p[0], p[1], p[2]); }

// Returns j + k, given PlanarIndex(j, k).
constexpr int PlanarDegree(int index) {
  if (index < NumPlanar(3)) return (index > 0 ? 1 : 0) + (index > 2 ? 1 : 0) + (index > 5 ? 1 : 0);
  int jk = 4;
  while (index >= NumPlanar(jk)) ++jk;
  return jk;
}

constexpr Int3 PowersOf(int index) {
  int l = 0;
  while (index >= NumPlanar(l)) index -= NumPlanar(l++);
  const int jk = PlanarDegree(index), k = index - NumPlanar(jk - 1);
  return {l - jk, jk - k, k};
}

constexpr int DegreeOf(const Int3& powers) { return powers[0] + powers[1] + powers[2]; }

constexpr Int3 Raised(const Int3& powers, int axis, int by = 1) {
  return {powers[0] + (axis == 0 ? by : 0), powers[1] + (axis == 1 ? by : 0),
          powers[2] + (axis == 2 ? by : 0)};
}

constexpr double Power(double base, int exponent) {
  double result = 1;
  for (int i = 0; i < exponent; ++i) result *= base;
  return result;
}

// The remainder that is never negative.
constexpr int Wrap(int index, int period) {
  const int remainder = index % period;
  return remainder < 0 ? remainder + period : remainder;
}

}  // namespace rankmux::grid

#endif  // RANKMUX_KERNELS_GRID_CARTESIAN_H_

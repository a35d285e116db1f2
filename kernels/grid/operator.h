// CP2K's 35 funcs, as sums of terms that each factorise along the three axes. docs/grid.md
// lists their numbers.

#ifndef RANKMUX_KERNELS_GRID_OPERATOR_H_
#define RANKMUX_KERNELS_GRID_OPERATOR_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "kernels/grid/problem.h"

namespace rankmux::grid {

inline constexpr int kFuncDensity = 100;
inline constexpr int kFuncTau = 200;

// The coefficient of x^(power + change) in a derivative of x^power exp(-zet x^2). The change runs
// from -order to order in steps of two.
constexpr double DerivativeWeight(int order, int power, int change, double zet) {
  if (order == 0) return 1;
  if (order == 1) return change < 0 ? power : -2 * zet;
  return change < 0    ? power * (power - 1)
         : change == 0 ? -2 * zet * (2 * power + 1)
                       : 4 * zet * zet;
}

// What an operator does to one of the two functions of a product: derivatives first, then one
// factor. That turns a Cartesian Gaussian into a weighted sum of a few others with the same
// exponent. A "link" leads from the Gaussian to one of those.
struct Side {
  std::array<uint8_t, 3> derivatives = {};
  int8_t factor_axis = -1;  // Multiplies by this coordinate, taken from the function's centre.

  // By how much this raises the degree.
  constexpr int Degree() const {
    return derivatives[0] + derivatives[1] + derivatives[2] + (factor_axis >= 0 ? 1 : 0);
  }

  // Calls f(powers at the other end, weight) for the links that start at `powers`, or if kEnding
  // for those that end there.
  template <bool kEnding, class F>
  constexpr void ForEachLink(const Int3& powers, double zet, F f) const {
    const auto along = [&](int axis, auto next) {
      const int order = derivatives[axis], factor = factor_axis == axis ? 1 : 0;
      for (int change = -order; change <= order; change += 2) {
        const int from = powers[axis] - (kEnding ? change + factor : 0);
        if (from < 0 || from + change < 0) continue;
        next(kEnding ? from : from + change + factor, DerivativeWeight(order, from, change, zet));
      }
    };
    if (Degree() == 0) return f(powers, 1.0);
    along(0, [&](int x, double wx) {
      along(1, [&](int y, double wy) {
        along(2, [&](int z, double wz) { f(Int3{x, y, z}, wx * wy * wz); });
      });
    });
  }
};

struct Term {
  float weight = 1;
  Side a, b;
};

struct Operator {
  std::array<Term, 3> terms = {};
  int8_t num_terms = 1;
  bool times_exponent_a = false;

  // By how much this raises the degree of a product. It is the same for all terms.
  constexpr int Degree() const { return terms[0].a.Degree() + terms[0].b.Degree(); }

  // The most by which this raises the degree of one function, a or b.
  constexpr int DegreeOf(Side Term::* side) const {
    return std::max(
        {(terms[0].*side).Degree(), (terms[1].*side).Degree(), (terms[2].*side).Degree()});
  }
};

// Empty if CP2K has no such func.
std::optional<Operator> OperatorOf(int func);

}  // namespace rankmux::grid

#endif  // RANKMUX_KERNELS_GRID_OPERATOR_H_

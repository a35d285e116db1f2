// CP2K's 35 funcs, as sums of terms that each factorise along the three axes.

#ifndef RANKMUX_KERNELS_GRID_OPERATOR_H_
#define RANKMUX_KERNELS_GRID_OPERATOR_H_

#include <array>
#include <cstdint>
#include <optional>

namespace rankmux::grid {

inline constexpr int kFuncDensity = 100;
inline constexpr int kFuncTau = 200;

// What is done to one of the two functions of a product: derivatives first, then one factor.
struct Side {
  std::array<int8_t, 3> derivatives = {};
  int8_t factor_axis = -1;  // Multiplies by this coordinate, taken from the function's centre.

  // For forces: at last the function's polynomial, but not its Gaussian, is differentiated.
  int8_t slope_axis = -1;

  // By how much this raises the degree in one coordinate.
  constexpr int Degree(int axis) const {
    return derivatives[axis] + (factor_axis == axis ? 1 : 0) - (slope_axis == axis ? 1 : 0);
  }
};

struct Term {
  float weight = 1;
  Side a, b;

  constexpr int Degree(int axis) const { return a.Degree(axis) + b.Degree(axis); }
};

struct Operator {
  std::array<Term, 3> terms = {};
  int8_t num_terms = 1;
  bool times_exponent_a = false;

  // By how much this raises the degree of a product. It is the same for all terms.
  constexpr int Degree() const {
    return terms[0].Degree(0) + terms[0].Degree(1) + terms[0].Degree(2);
  }
};

// Empty if CP2K has no such func.
std::optional<Operator> OperatorOf(int func);

}  // namespace rankmux::grid

#endif  // RANKMUX_KERNELS_GRID_OPERATOR_H_

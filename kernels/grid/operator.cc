#include "kernels/grid/operator.h"

#include <initializer_list>

namespace rankmux::grid {
namespace {

Side D(std::initializer_list<int> axes) {
  Side side;
  for (const int axis : axes) ++side.derivatives[axis];
  return side;
}

Side Times(int axis, Side side = {}) {
  side.factor_axis = static_cast<int8_t>(axis);
  return side;
}

template <class... Terms>
Operator Sum(Terms... terms) {
  return {.terms = {terms...}, .num_terms = sizeof...(terms)};
}

}  // namespace

std::optional<Operator> OperatorOf(int func) {
  if (func == kFuncDensity) return Operator();
  if (func == kFuncTau) {
    return Sum(Term{0.5, D({0}), D({0})}, Term{0.5, D({1}), D({1})}, Term{0.5, D({2}), D({2})});
  }
  for (int i = 0; i < 3; ++i) {
    const int next = (i + 1) % 3;
    if (func == 301 + i) return Sum(Term{1, {}, D({i})}, Term{-1, D({i}), {}});
    for (int j = 0; j < 3; ++j) {
      if (func == 411 + 10 * i + j) {
        return Sum(Term{1, {}, Times(j, D({i}))}, Term{-1, D({i}), Times(j)});
      }
    }
    if (func == 501 + i) return Sum(Term{1, {}, D({i})}, Term{1, D({i}), {}});
    if (func == 601 + i) return Sum(Term{1, D({i}), D({i})});
    if (func == 701 + i) return Sum(Term{1, D({i, next}), D({i, next})});
    if (func == 801 + i) return Sum(Term{1, D({i, i}), D({i, i})});
    if (func == 901 + i) return Sum(Term{-1, D({i}), {}});
    if (func == 904 + i) return Sum(Term{-1, {}, D({i})});
    if (func == 1001 + i) {
      return Operator{.terms = {Term{2, Times(i), {}}}, .times_exponent_a = true};
    }
  }
  return std::nullopt;
}

}  // namespace rankmux::grid

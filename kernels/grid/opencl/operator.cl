// Side::ForEachLink of ../operator.h, with the links numbered since OpenCL C has no lambdas.

INLINE int DegreeOfSide(Side side) {
  return side.derivatives[0] + side.derivatives[1] + side.derivatives[2] + (side.factor_axis >= 0);
}

INLINE int NumLinks(Side side) {
  return (side.derivatives[0] + 1) * (side.derivatives[1] + 1) * (side.derivatives[2] + 1);
}

INLINE double DerivativeWeight(int order, int power, int change, double zet) {
  if (order == 0) return 1;
  if (order == 1) return change < 0 ? power : -2 * zet;
  return change < 0    ? power * (power - 1)
         : change == 0 ? -2 * zet * (2 * power + 1)
                       : 4 * zet * zet;
}

typedef struct {
  int other;      // The Cartesian at its other end.
  double weight;  // Zero if there is no such link.
} Link;

// Link `number` of those that start at `powers`, or if `ending` of those that end there.
INLINE Link LinkOf(Side side, int number, bool ending, int3 powers, double zet) {
  int3 other = 0;
  double weight = 1;
#pragma unroll
  for (int axis = 0; axis < 3; ++axis) {
    const int order = side.derivatives[axis], factor = side.factor_axis == axis;
    const int change = 2 * (number % (order + 1)) - order;
    const int from = Along(powers, axis) - (ending ? change + factor : 0);
    if (from < 0 || from + change < 0) return (Link){0, 0};
    other += Unit(axis) * (ending ? from : from + change + factor);
    weight *= DerivativeWeight(order, from, change, zet);
    number /= order + 1;
  }
  return (Link){CartesianIndex(other), weight};
}

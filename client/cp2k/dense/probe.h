// Tests an equation between products of distributed matrices, by applying both sides to one random
// vector. That takes only as long as reading the matrices.

#ifndef RANKMUX_CLIENT_CP2K_DENSE_PROBE_H_
#define RANKMUX_CLIENT_CP2K_DENSE_PROBE_H_

#include <span>
#include <vector>

#include "client/cp2k/dense/matrix.h"
#include "client/cp2k/groups/communicator.h"

namespace rankmux::cp2k::dense {

// scale * op(factors[0]) * op(factors[1]) * ... * diag(diagonal)
struct Term {
  Complex scale;
  std::vector<Matrix> factors;
  std::span<const double> diagonal;  // May be empty.
};

// Collective. How far the terms are from adding up to zero, relative to the products of their
// factors' Frobenius norms. A stable algorithm keeps this near the rounding error, however badly
// the matrices are conditioned. Infinite if a value is not finite.
double ResidualOf(std::span<const Term> terms, int columns, const Communicator& communicator);

}  // namespace rankmux::cp2k::dense

#endif  // RANKMUX_CLIENT_CP2K_DENSE_PROBE_H_

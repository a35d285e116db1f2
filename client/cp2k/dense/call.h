// A call of CP2K's on dense matrices, whichever routine it has come through.

#ifndef RANKMUX_CLIENT_CP2K_DENSE_CALL_H_
#define RANKMUX_CLIENT_CP2K_DENSE_CALL_H_

#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include "client/cp2k/dense/matrix.h"
#include "client/cp2k/session.h"

namespace rankmux::cp2k::dense {

// The members are those of DenseCall in proto/dense.proto.
struct Call {
  static constexpr int kAlone = -2;  // In place of a context: the matrices are this rank's own.

  bool is_product() const { return routine == rankmux_v1_DENSE_ROUTINE_MULTIPLY; }
  bool is_eigenproblem() const { return routine == rankmux_v1_DENSE_ROUTINE_DIAGONALISE; }
  bool reads_c() const { return is_product() ? beta != 0.0 : !is_eigenproblem(); }

  std::string_view name;  // A constant. Each name is checked, and given up, by itself.
  int context = kAlone;   // Of BLACS.

  rankmux_v1_DenseRoutine routine = rankmux_v1_DENSE_ROUTINE_MULTIPLY;
  Matrix a, b, c;  // c may be a or b too.
  Complex alpha = 1, beta = 0;
  bool is_on_right = false;
  std::span<double> eigenvalues;
};

// For the RI metric of MP2 and RPA, each subgroup computes the same eigenvectors and relies on
// getting the same signs. One that had to fall back would silently spoil the energy. So from this
// call on, the real eigenproblems of subgroups stay with CP2K.
void ExpectReplicatedEigenproblems();

// Serves the call, or runs the original, or does both to compare them. Counts it, and returns
// whether the original has run.
bool Perform(const Call& call, const std::function<void()>& run_original);

}  // namespace rankmux::cp2k::dense

#endif  // RANKMUX_CLIENT_CP2K_DENSE_CALL_H_

#ifndef RANKMUX_CLIENT_CP2K_DENSE_CHECK_H_
#define RANKMUX_CLIENT_CP2K_DENSE_CHECK_H_

#include <array>
#include <vector>

#include "client/cp2k/dense/remote_call.h"
#include "client/cp2k/verification.h"

namespace rankmux::cp2k::dense {

// Judges the results of one call. Two right inverses of an ill-conditioned matrix can differ much,
// and so can two sets of eigenvectors. So results are judged by the equation that defines them. All
// methods are collective, and give the same on every rank.
class Inspection {
 public:
  // `copies_inputs` must be set if the original will run, since that overwrites them.
  Inspection(const Call& call, const Communicator& communicator, bool copies_inputs);

  bool has_memory() const { return has_memory_; }

  // Without running the original. The comparison's difference is the residual.
  Comparison Judge(const Results& ours) const;

  // After the original has run. Its results must satisfy the same equation, or the shim has
  // misread the call. The difference is that of the elements, or of the eigenvalues.
  Comparison CompareWithOriginal(const Results& ours) const;

 private:
  double ResidualOf(const Results& results) const;
  double ResidualOfEigenpairs(const Results& results) const;

  const Call& call_;
  const Communicator& communicator_;
  std::array<Matrix, 3> inputs_;  // a, b and the old c.
  std::array<std::vector<double>, 3> copies_;
  bool has_memory_ = true;
};

}  // namespace rankmux::cp2k::dense

#endif  // RANKMUX_CLIENT_CP2K_DENSE_CHECK_H_

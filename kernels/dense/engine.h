#ifndef RANKMUX_KERNELS_DENSE_ENGINE_H_
#define RANKMUX_KERNELS_DENSE_ENGINE_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "kernels/backend/worker.h"
#include "kernels/dense/call.h"

namespace rankmux::dense {

enum class Outcome : uint8_t {
  kDone,

  // A value that was read or computed is not finite, or the matrix is not positive definite, or
  // the eigensolver has not converged. The outputs are then undefined.
  kNoSolution,
};

// The dense linear algebra of a back end, for one thread.
class Engine : public KindEngine {
 public:
  static constexpr char kKind[] = "dense";

  // Writes all of c's parts, even outside its triangle. Those of a product must not overlap a or b.
  // Fails with kUnimplemented if a library is not installed, and has written nothing if memory ran
  // out. REQUIRES: the call has passed Check.
  virtual absl::StatusOr<Outcome> Run(const Call& call) = 0;

  // Fills an array with all that the parts of an operand stand for, so that later calls can take
  // it as Matrix::gathered.
  virtual absl::StatusOr<Outcome> Gather(const Matrix& matrix, bool is_complex, DeviceSpan to) = 0;

  // How much memory such arrays should take at most, together.
  virtual uint64_t CacheBytes() const { return uint64_t{256} << 20; }
};

}  // namespace rankmux::dense

#endif  // RANKMUX_KERNELS_DENSE_ENGINE_H_

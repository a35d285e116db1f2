#ifndef RANKMUX_KERNELS_PW_ENGINE_H_
#define RANKMUX_KERNELS_PW_ENGINE_H_

#include "absl/status/status.h"
#include "kernels/backend/worker.h"
#include "kernels/pw/field.h"

namespace rankmux::pw {

// The transforms of a back end, for one thread.
class Engine : public KindEngine {
 public:
  static constexpr char kKind[] = "pw";

  // Outputs in host memory may overlap the inputs: none is written before all inputs have been read
  // and all memory has been found. Fails with kUnimplemented if the FFT's library is not installed.
  // REQUIRES: the transform has passed Check.
  virtual absl::Status Run(const Transform& transform) = 0;
};

}  // namespace rankmux::pw

#endif  // RANKMUX_KERNELS_PW_ENGINE_H_

#ifndef RANKMUX_KERNELS_XC_ENGINE_H_
#define RANKMUX_KERNELS_XC_ENGINE_H_

#include "absl/status/statusor.h"
#include "kernels/backend/worker.h"
#include "kernels/xc/call.h"

namespace rankmux::xc {

// The functionals of a back end, for one thread.
class Engine : public KindEngine {
 public:
  static constexpr char kKind[] = "xc";

  // Outputs may overlap the inputs, and a missing library is reported, as in pw::Engine.
  // REQUIRES: the call has passed Check.
  virtual absl::StatusOr<Result> Run(const Call& call) = 0;
};

}  // namespace rankmux::xc

#endif  // RANKMUX_KERNELS_XC_ENGINE_H_

#ifndef RANKMUX_KERNELS_DENSE_STEPS_H_
#define RANKMUX_KERNELS_DENSE_STEPS_H_

#include <cstdint>
#include <functional>

#include "absl/status/status.h"
#include "kernels/backend/linear_algebra.h"
#include "kernels/backend/memory_steps.h"
#include "kernels/dense/elements.h"

namespace rankmux::dense {

// The elementary steps of one call, which the CPU and the GPU each implement.
class Steps : public MemorySteps {
 public:
  // Both set the flag if an element is not finite.
  virtual void Move(const Gathering& gathering, int32_t* flag) = 0;
  virtual void Move(const Scattering& scattering, int32_t* flag) = 0;

  virtual void WithLibrary(const std::function<absl::Status(LinearAlgebra&)>& work) = 0;
};

}  // namespace rankmux::dense

#endif  // RANKMUX_KERNELS_DENSE_STEPS_H_

#ifndef RANKMUX_KERNELS_DENSE_STEPS_H_
#define RANKMUX_KERNELS_DENSE_STEPS_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "absl/status/status.h"
#include "kernels/backend/linear_algebra.h"
#include "kernels/dense/elements.h"

namespace rankmux::dense {

// The elementary steps of one call, which the CPU and the GPU each implement. They take effect in
// order. The first error sticks: later steps do nothing, and Wait reports it.
class Steps {
 public:
  struct Copy {
    double* on_device;
    std::span<double> on_host;  // It must stay until Wait.
  };

  virtual ~Steps() = default;

  // Lasts as long as this object. Null after an error.
  virtual void* Allocate(size_t bytes) = 0;

  virtual void Upload(std::span<const Copy> copies) = 0;
  virtual void Download(std::span<const Copy> copies) = 0;

  // Both set the flag if an element is not finite.
  virtual void Move(const Gathering& gathering, int32_t* flag) = 0;
  virtual void Move(const Scattering& scattering, int32_t* flag) = 0;

  virtual void WithLibrary(const std::function<absl::Status(LinearAlgebra&)>& work) = 0;

  virtual absl::Status Wait() = 0;
};

}  // namespace rankmux::dense

#endif  // RANKMUX_KERNELS_DENSE_STEPS_H_

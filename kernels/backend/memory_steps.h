#ifndef RANKMUX_KERNELS_BACKEND_MEMORY_STEPS_H_
#define RANKMUX_KERNELS_BACKEND_MEMORY_STEPS_H_

#include <cstddef>
#include <span>

#include "absl/status/status.h"

namespace rankmux {

// What a kind needs to write a call once, for the CPU and the GPU: memory that lasts for the call,
// and copies to and from it. The kind adds steps of its own. Steps take effect in order. The first
// error sticks: later steps do nothing, and Wait reports it.
class MemorySteps {
 public:
  struct Copy {
    double* on_device;          // Null after an error.
    std::span<double> on_host;  // It must stay until Wait.
  };

  virtual ~MemorySteps() = default;

  // Lasts as long as this object, and is aligned for complex numbers. Null after an error.
  virtual void* Allocate(size_t bytes) = 0;

  virtual void Upload(std::span<const Copy> copies) = 0;
  virtual void Download(std::span<const Copy> copies) = 0;

  // Waits for all steps so far. No step may follow an error.
  virtual absl::Status Wait() = 0;
};

}  // namespace rankmux

#endif  // RANKMUX_KERNELS_BACKEND_MEMORY_STEPS_H_

#ifndef RANKMUX_KERNELS_MULTIPLY_HOST_ENGINE_H_
#define RANKMUX_KERNELS_MULTIPLY_HOST_ENGINE_H_

#include "kernels/multiply/engine.h"

namespace rankmux::multiply {

// The base of the engines that compute in host memory. It checks and sorts the tasks, and leaves
// the arithmetic to a subclass.
class HostEngine : public Engine {
 public:
  absl::StatusOr<std::vector<absl::Status>> Run(std::span<const Batch> batches,
                                                Repeats repeats) final;

 protected:
  struct SortedBatch {
    std::vector<Task> tasks;  // From CheckAndSort.
    double alpha;
    const double* a;
    const double* b;
    double* c;
  };

 private:
  // Adds the products to each c, `repeats` times. It must not allocate once it has changed a c.
  virtual void Multiply(std::span<const SortedBatch> batches, int repeats) = 0;
};

}  // namespace rankmux::multiply

#endif  // RANKMUX_KERNELS_MULTIPLY_HOST_ENGINE_H_

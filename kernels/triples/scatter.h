#ifndef RANKMUX_KERNELS_TRIPLES_SCATTER_H_
#define RANKMUX_KERNELS_TRIPLES_SCATTER_H_

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace rankmux::triples {

// One index of a tensor, with its stride at the destination.
struct Axis {
  int64_t length, stride;
};

// A destination for the doubles of a dense tensor.
struct Placement {
  double* origin;
  std::vector<Axis> axes;                // The source's fastest first.
  std::array<double, 2> signs = {1, 1};  // For its even and its odd doubles.
};

// Copies the tensor's doubles from number `first` on, with all processors if they are many.
void Scatter(std::span<const double> values, int64_t first, const Placement& placement);

}  // namespace rankmux::triples

#endif  // RANKMUX_KERNELS_TRIPLES_SCATTER_H_

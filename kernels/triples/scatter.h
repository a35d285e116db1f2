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
  std::array<double, 2> signs = {1, 1};  // Factors for the source's even and odd doubles.
};

// Copies `values`, the tensor's doubles from index `first` on, to `placement`. Large copies run in
// parallel.
void Scatter(std::span<const double> values, int64_t first, const Placement& placement);

}  // namespace rankmux::triples

#endif  // RANKMUX_KERNELS_TRIPLES_SCATTER_H_

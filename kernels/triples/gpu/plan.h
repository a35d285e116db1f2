// How a job is fitted into the device's memory.

#ifndef RANKMUX_KERNELS_TRIPLES_GPU_PLAN_H_
#define RANKMUX_KERNELS_TRIPLES_GPU_PLAN_H_

#include <cstdint>

#include "kernels/triples/layout.h"
#include "kernels/triples/sweep.h"

namespace rankmux::triples::gpu {

struct Plan {
  // Whether each box in flight has a copy of its own of that panel.
  bool IsPerBox(Role y, Role z) const { return streamed || (y != z && layout.is_fitted()); }

  // The doubles that each box in flight has on the device.
  int64_t scratch() const { return places() * scratch_per_place; }
  int partials() const;  // For each set.
  int64_t PanelOf(Role y, Role z) const;

  int64_t places() const { return int64_t{launch_depth} * shape.side * shape.side; }

  Layout layout;
  int64_t scratch_per_place = 0;  // The most of any spin case, as is the next.
  int num_holes = 0;
  BoxShape shape;
  int launch_depth = 1;  // The values of a in one launch.
  bool streamed = false;
  uint64_t bytes = 0;  // All the device memory that the job takes.
};

// Keeps the `storage_bytes` of the tensors on the device if that leaves room for large boxes, and
// else streams them. If no plan fits `budget` bytes, returns the smallest.
Plan MakePlan(const Layout& layout, uint64_t storage_bytes, uint64_t budget);

}  // namespace rankmux::triples::gpu

#endif  // RANKMUX_KERNELS_TRIPLES_GPU_PLAN_H_

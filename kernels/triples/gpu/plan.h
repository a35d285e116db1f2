// How a job is fitted into the device's memory.

#ifndef RANKMUX_KERNELS_TRIPLES_GPU_PLAN_H_
#define RANKMUX_KERNELS_TRIPLES_GPU_PLAN_H_

#include <cstdint>

#include "kernels/triples/host_tensors.h"
#include "kernels/triples/sweep.h"

namespace rankmux::triples::gpu {

struct Plan {
  // The doubles that each box in flight has on the device.
  int64_t w() const { return int64_t{shape.side} * shape.side * layout.sets * layout.cube(); }
  int64_t partials() const {
    return int64_t{shape.depth} * shape.side * shape.side * partials_per_tuple * layout.sets;
  }
  int64_t PanelOf(Role y, Role z) const {
    const auto most = [&](Role role) { return role == kA ? shape.depth : shape.side; };
    return !streamed ? 0 : most(y) * (y == z ? layout.single() : most(z) * layout.pair());
  }

  Layout layout;
  int partials_per_tuple;
  BoxShape shape;
  bool streamed = false;
  uint64_t bytes = 0;  // All the device memory that the job takes.
};

// Keeps the tensors on the device if that leaves room for large boxes, and else streams them. If no
// plan fits `budget` bytes, returns the smallest.
Plan MakePlan(const HostTensors& host_tensors, int num_holes, uint64_t budget);

}  // namespace rankmux::triples::gpu

#endif  // RANKMUX_KERNELS_TRIPLES_GPU_PLAN_H_
